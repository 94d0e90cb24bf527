"""Kinds of things that stand in for each other, so that "make it Postgres" can find "MySQL" in a draft."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from voice_agent.text.tokens import Span, Word, tokenise

# What a kind is called: its members. "=" joins names for one thing. "*" marks a name that is also an ordinary word.
PRODUCTS = {
    "database db store storage": "Postgres=PostgreSQL, MySQL, SQLite, MariaDB, MongoDB=Mongo, DynamoDB, Cassandra, "
    "CockroachDB, DuckDB, ClickHouse, Oracle*, SQL Server=MSSQL, Firestore, CouchDB, Neo4j, BigQuery, Snowflake*, "
    "Supabase, Firebase, Redshift",
    "cache store": "Redis, Memcached, Valkey",
    "queue broker": "Kafka, RabbitMQ, SQS, NATS, Pulsar*, ZeroMQ, Kinesis",
    "search engine": "Elasticsearch, OpenSearch, Solr, Meilisearch, Typesense, Algolia",
    "language": "Python, JavaScript, TypeScript, Rust*, Go*=Golang, Java, Kotlin, Swift*, Ruby, PHP, C++, C#, C*, "
    "Scala, Elixir, Haskell, Dart*, Lua, Perl, Zig, Clojure, OCaml, Julia*, Bash, PowerShell, Objective-C",
    "frontend framework": "React*, Vue, Svelte, Angular, SolidJS, Preact, htmx, Next.js, Nuxt, Astro, SvelteKit",
    "mobile framework": "Flutter*, React Native, SwiftUI, UIKit, Jetpack Compose",
    "backend server framework": "Django, Flask, FastAPI, Express*, Fastify, NestJS, Rails*, Laravel, Spring Boot, "
    "Sinatra, Phoenix*, Axum, Actix, Hono, Koa",
    "test framework runner": "pytest, unittest, Jest, Vitest, Mocha, Jasmine*, RSpec, Minitest, JUnit",
    "browser test framework": "Playwright, Cypress, Selenium, Puppeteer",
    "package manager": "npm, pnpm, Yarn, Bun*, pip, uv, Poetry*, Conda, Pipenv, Maven, Gradle",
    "bundler": "webpack, Vite, esbuild, Rollup*, Parcel*, Turbopack",
    "linter formatter": "ESLint, Prettier*, Biome, Ruff, Flake8, Pylint",
    "orm": "Prisma, Drizzle*, SQLAlchemy, TypeORM, Sequelize, Hibernate*, Peewee",
    "validation library": "Zod, Yup*, Joi, Pydantic, Marshmallow",
    "data library": "pandas, Polars, Dask, Spark*",
    "learning framework": "PyTorch, TensorFlow, JAX, Keras",
    "chart library": "Matplotlib, Plotly, Seaborn, D3, Chart.js, Recharts",
    "http client library": "Axios, httpx, aiohttp, urllib",
    "state library": "Redux, Zustand, MobX, Jotai",
    "styling css framework": "Tailwind, Bootstrap*, Sass, Bulma",
    "cloud provider host": "AWS, Azure, GCP=Google Cloud, Heroku, Vercel, Netlify, Cloudflare, DigitalOcean, Fly.io",
    "ci": "GitHub Actions, GitLab CI, CircleCI, Jenkins, Buildkite",
    "container runtime": "Docker, Podman",
    "orchestrator": "Kubernetes, Nomad*, Docker Compose",
    "infrastructure tool": "Terraform, Pulumi, CloudFormation, Ansible",
    "web server proxy": "nginx, Apache, Caddy, Traefik, HAProxy",
    "payment provider": "Stripe*, PayPal, Braintree, Adyen, Paddle*",
    "monitoring": "Datadog, Prometheus, Sentry, New Relic",
    "chat": "Slack*, Discord, Telegram, Teams*",
    "browser": "Chrome, Firefox, Safari, Edge*",
    "platform os": "Linux, macOS, Windows*, iOS, Android",
    "distribution image": "Ubuntu, Debian, Alpine, Fedora",
    "format": "JSON, YAML, TOML, XML, CSV, TSV, Parquet, Avro, Protobuf, Excel*, PDF, Markdown, HTML",
    "image format": "PNG, JPEG=JPG, WebP, SVG, GIF, AVIF",
    "api protocol": "REST*, GraphQL, gRPC, SOAP*, WebSockets=WebSocket",
    "hash algorithm": "bcrypt, Argon2, scrypt, MD5, SHA-256=SHA256, SHA-1=SHA1, SHA-512=SHA512",
    "licence license": "MIT, GPL, BSD, AGPL",
}
# A draft may use one of these for two different things, so each mention stands alone.
VALUES = {
    "colour color": "red, orange, yellow, green, blue, purple, violet, pink, brown, black, white, grey=gray, teal, "
    "cyan, magenta, navy, indigo, amber, beige, gold, silver, maroon, turquoise",
    "day": "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday",
    "month": "January, February, March*, April, May*, June, July, August, September, October, November, December",
    "schedule frequency": "hourly, daily, nightly, weekly, monthly, quarterly, yearly=annually",
    "method verb": "GET*, POST*, PUT*, PATCH*, DELETE*",
    "environment": "staging, production=prod",
    "order sort": "ascending, descending",
    "case": "uppercase, lowercase, camel case=camelCase, snake case=snake_case, kebab case, Pascal case=PascalCase",
    "indentation": "tabs, spaces",
    "orientation": "horizontal, vertical",
    "visibility": "public, private",
    "requirement": "optional, required=mandatory",
    "locale language": "English, Spanish, French, German, Italian, Portuguese, Dutch, Japanese, Chinese, Korean",
    "currency": "USD, EUR, GBP, JPY",
}
COLOUR = "colour color"
_SHADES = ("dark", "light", "pale", "bright", "deep", "pure", "navy", "sky")
_IDIOM = re.compile(r"[ -](?:list|space|box|flag|herring|paper|label|hole|green|black|bullet|api|key)", re.IGNORECASE)

# A unit's names: its dimension, and its rank in that dimension.
_UNITS = {
    "time": "ms millisecond, s sec second, min minute, h hr hour, day, week, month, year",
    "size": "byte, kb kilobyte k, mb megabyte meg, gb gigabyte gig, tb terabyte",
    "length": "px pixel, pt point rem em",
    "share": "% percent",
    "repeats": "time x attempt try tries retry retries",
    "clock": "am a.m, pm p.m",
    "money": "cent, dollar buck, euro, pound",
}


class Unit(NamedTuple):
    dimension: str
    rank: int


UNITS = {
    spelling: Unit(dimension, rank)
    for dimension, units in _UNITS.items()
    for rank, names in enumerate(units.split(", "))
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 1 else (name,))
    if spelling not in ("mss", "ems")
}


class Thing(NamedTuple):
    kind: str
    name: str  # the same for every spelling
    spelling: str
    is_ordinary_word: bool


class Mention(NamedTuple):
    thing: Thing
    span: Span


def _things() -> Iterator[Thing]:
    for kind, members in (PRODUCTS | VALUES).items():
        for member in members.split(", "):
            for spelling in member.split("="):
                yield Thing(kind, member, spelling.rstrip("*"), spelling.endswith("*"))
                if kind == COLOUR:
                    yield from (Thing(kind, f"{shade} {member}", f"{shade} {spelling}", False) for shade in _SHADES)


_THINGS = {tuple(word.key for word in tokenise(thing.spelling)): thing for thing in _things()}
_FIRST_WORDS = {keys[0] for keys in _THINGS}


def thing_called(phrase: str) -> Thing | None:
    return _THINGS.get(tuple(word.key for word in tokenise(phrase)))


def mentions_in(text: str, words: list[Word]) -> Iterator[Mention]:
    taken = 0
    for index, word in enumerate(words):
        if word.key not in _FIRST_WORDS or word.start < taken:
            continue
        for run in (words[index : index + 2], [word]):
            thing, span = _THINGS.get(tuple(each.key for each in run)), Span(word.start, run[-1].end)
            if thing and _is_meant(thing, text, span):
                yield Mention(thing, span)
                taken = span.end
                break


def opens_sentence(text: str, position: int) -> bool:
    return text[max(0, position - 4) : position].rstrip(" -*")[-1:] in ("", ".", "?", "!", "\n", ":")


def _is_meant(thing: Thing, text: str, span: Span) -> bool:
    if thing.is_ordinary_word:
        written_as_a_name = span.of(text) == thing.spelling
        return written_as_a_name and (thing.spelling.isupper() or not opens_sentence(text, span.start))
    return thing.kind in PRODUCTS or not _IDIOM.match(text, span.end)
