BEGIN TRANSACTION;
CREATE TABLE accounts (
	id TEXT NOT NULL, 
	email TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	stripe_customer TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (email), 
	UNIQUE (stripe_customer)
);
INSERT INTO "accounts" VALUES('934dd048816b64baa8393644','someone@example.com',1800000000,'customer_0');
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE codes (
	challenge_hash TEXT NOT NULL, 
	code_hash TEXT NOT NULL, 
	email TEXT NOT NULL, 
	wrong_tries BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (challenge_hash)
);
CREATE TABLE counters (
	"key" TEXT NOT NULL, 
	total BIGINT NOT NULL, 
	expires_at BIGINT, 
	PRIMARY KEY ("key")
);
INSERT INTO "counters" VALUES('c3afc5e93801c4626bc3a5b97be797e61061dd861c3c3df7624435a1719b763d',1,1800003600);
INSERT INTO "counters" VALUES('1f4015642530292e3404dd329ce8efa70811e814581d812ff3198f354de3f6b5',1,1800003600);
INSERT INTO "counters" VALUES('76277f8b844f24a221e8426420f8d0fabacd8762f9cfbccbea94468ab260184d',1,1800003600);
INSERT INTO "counters" VALUES('ba7e62654aaf132419669b92ac3adbb2e755b041445f832536c5d6c25beeaf74',1,1800086400);
INSERT INTO "counters" VALUES('55dd2c8b145cec267f4b20082fc8fcaaafb8243a2e2414e260583e7d30d331f1',2,1800000060);
INSERT INTO "counters" VALUES('stripe look-ups',6,NULL);
INSERT INTO "counters" VALUES('c23d7994fefd8ba42d89c426951ab29dff9ecfa6488596af8cd0e1afa6fd7c91',2,1800000060);
INSERT INTO "counters" VALUES('8277e4709e560d10ff676054d07a76277bc47210a84b94b4d5446c39dc285813',10000,1800086400);
CREATE TABLE ledger (
	account TEXT NOT NULL, 
	pot TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	reference TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	id INTEGER NOT NULL, 
	detail JSON, 
	PRIMARY KEY (id), 
	UNIQUE (kind, reference), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','credit','trial','72497f475e4f76d0b28f57c73a084ece576d170874eba3ee2609d9afe4b71aab',2000000000,1800000000,1,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','credit','purchase','checkout_session_1:1',10000000000,1800000000,2,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','credit','reserve','790a1874146d50cabdec4d7f',-25285000,1800000000,3,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','credit','release','790a1874146d50cabdec4d7f',25285000,1800000000,4,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','credit','charge','790a1874146d50cabdec4d7f',-6000000,1800000000,5,'{"model": "claude-sonnet-5-5", "cost": 6000000, "input": 1000, "output": 100, "cache_read": 0, "cache_write": 0, "hour_cache_write": 0, "searches": 0}');
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','question:236686e8b154d6633279c170','allowance','question:236686e8b154d6633279c170',1000000000,1800000000,6,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','question:236686e8b154d6633279c170','reserve','f2d1d6c5b999dd4b55531c0a',-12642500,1800000000,7,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','question:236686e8b154d6633279c170','release','f2d1d6c5b999dd4b55531c0a',12642500,1800000000,8,NULL);
INSERT INTO "ledger" VALUES('934dd048816b64baa8393644','question:236686e8b154d6633279c170','charge','f2d1d6c5b999dd4b55531c0a',-3000000,1800000000,9,'{"model": "claude-sonnet-5-5", "cost": 3000000, "input": 1000, "output": 100, "cache_read": 0, "cache_write": 0, "hour_cache_write": 0, "searches": 0}');
CREATE TABLE machines (
	id TEXT NOT NULL, 
	account TEXT NOT NULL, 
	name TEXT NOT NULL, 
	token_hash TEXT NOT NULL, 
	signed_in_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (token_hash), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "machines" VALUES('0e0136f7c116ef08','934dd048816b64baa8393644','laptop','51f8a7498efd282bff143a3d4519910b2676c17e9ed0396bdfc70d2f2f2a7635',1800000000);
CREATE TABLE packs (
	id TEXT NOT NULL, 
	account TEXT NOT NULL, 
	credit BIGINT NOT NULL, 
	granted BIGINT NOT NULL, 
	ticket BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "packs" VALUES('checkout_session_1','934dd048816b64baa8393644',10000000000,10000000000,6);
CREATE TABLE pots (
	account TEXT NOT NULL, 
	name TEXT NOT NULL, 
	balance BIGINT NOT NULL, 
	PRIMARY KEY (account, name), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "pots" VALUES('934dd048816b64baa8393644','credit',11994000000);
INSERT INTO "pots" VALUES('934dd048816b64baa8393644','question:236686e8b154d6633279c170',997000000);
CREATE TABLE questions (
	pot TEXT NOT NULL, 
	account TEXT NOT NULL, 
	period TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	cap BIGINT NOT NULL, 
	asked_at BIGINT NOT NULL, 
	PRIMARY KEY (pot), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "questions" VALUES('question:236686e8b154d6633279c170','934dd048816b64baa8393644','subscription_4:1800000000','ecb56e0a7e96cfe8a662580441d237b5f75e85e0471b09b9e097ccd7616008ef',1000000000,1800000000);
CREATE TABLE reservations (
	id TEXT NOT NULL, 
	account TEXT NOT NULL, 
	pot TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
CREATE TABLE shares (
	account TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	day TEXT NOT NULL, 
	route TEXT NOT NULL, 
	text TEXT NOT NULL, 
	audio BLOB NOT NULL, 
	PRIMARY KEY (account, digest), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "shares" VALUES('934dd048816b64baa8393644','9f56c652665a0bde21cf7a91064beecf0717e096fee5cf03864d7bcc64fa5473','prompt','2027-01-15','','Cache the avatars.',X'');
CREATE TABLE subscriptions (
	id TEXT NOT NULL, 
	account TEXT NOT NULL, 
	"plan" TEXT NOT NULL, 
	period_start BIGINT NOT NULL, 
	period_end BIGINT NOT NULL, 
	ticket BIGINT NOT NULL, 
	paid BOOLEAN NOT NULL, 
	renews BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(account) REFERENCES accounts (id)
);
INSERT INTO "subscriptions" VALUES('subscription_4','934dd048816b64baa8393644','pro',1800000000,1802592000,5,1,1);
CREATE INDEX ix_machines_account ON machines (account);
CREATE INDEX ix_ledger_account ON ledger (account);
CREATE INDEX ix_questions_account ON questions (account);
CREATE INDEX ix_packs_account ON packs (account);
CREATE INDEX ix_subscriptions_account ON subscriptions (account);
CREATE INDEX ix_questions_period ON questions (period);
CREATE INDEX ix_counters_expires_at ON counters (expires_at);
CREATE INDEX ix_shares_progress ON shares (account, kind, day);
CREATE TRIGGER ledger_no_update BEFORE update ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_no_delete BEFORE delete ON ledger BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_moves_pot AFTER INSERT ON ledger BEGIN 
    INSERT INTO pots (account, name, balance) VALUES (NEW.account, NEW.pot, NEW.amount)
    ON CONFLICT (account, name) DO UPDATE SET balance = pots.balance + excluded.balance;
 END;
COMMIT;
