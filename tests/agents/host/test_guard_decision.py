"""The guard's decision on real files. A command that it lets through is really run, in a scratch project."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from voice_agent.agents.files import AgentFiles
from voice_agent.agents.host.guard import Guard
from voice_agent.agents.host.guard_record import CLOCK_LAG_NS
from voice_agent.storage.paths import Paths

THEIRS = ("notes.txt", ".env", "data/a.csv", "data/old/b.csv", "src/cart.py", "src/notes.txt", "dist/app.js")


class Shop:
    def __init__(self, root):
        self.root, self.folder = root, root / "my shop"
        for name in THEIRS:
            self.save(name, f"the person's {name}\n")
        self.restart()

    def save(self, name, text):
        """As the person does, at a time when no call is running."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def restart(self, conversation="first"):
        files = AgentFiles(Paths(self.root, self.root / "state", self.root), os.urandom(4).hex())
        self.guard, self.conversation = Guard(self.folder, files), conversation

    def asks(self, command, tool="Bash"):
        request = command if isinstance(command, dict) else {"command": command}
        return self.guard.check(self.conversation, "call", tool, request, str(self.folder))

    def run(self, command):
        assert not self.asks(command), command
        self.finish(command)

    def finish(self, command):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.root), "TMPDIR": str(self.root)}
        subprocess.run(["bash", "-c", command], cwd=self.folder, env=environment, capture_output=True, input=b"")
        self.guard.ran("call")


def between_calls():
    """Files are stamped by a coarse clock, so this is a length of time and not a wait for something."""
    time.sleep(2 * CLOCK_LAG_NS / 1e9)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


DESTROYING = r"""
rm -rf data .env
/bin/rm notes.txt
RM notes.txt
=rm notes.txt
rmdir data/old
unlink notes.txt
shred -u notes.txt
mv src/cart.py notes.txt
mv notes.txt src
mv -t src notes.txt
mv *.txt src/
mv data /tmp/
cp src/cart.py notes.txt
cp -r src/. .
cp /dev/null notes.txt
ln -sf src/cart.py notes.txt
install -m 644 src/cart.py notes.txt
echo x > notes.txt
echo x >| notes.txt
echo x >! notes.txt
echo x >!notes.txt
ls 2> notes.txt
ls &> notes.txt
> notes.txt
{ ls; } > notes.txt
ls | tee notes.txt
sort -o notes.txt src/cart.py
curl -o notes.txt http://localhost/
truncate -s 0 notes.txt
dd if=/dev/zero of=notes.txt count=1
sed -i d notes.txt
tar czf notes.txt src
tar xf unseen.tar
find . -name '*.csv' -delete
find data -type f -exec rm {} +
find . -iname 'A.CSV' -execdir rm {} \;
find . -name keep -prune -o -type f -delete
find . -delete -name '*.pyc'
find . -name x -o -size +0 -delete
find . -name '*.csv' -print0 | xargs -0 rm
find . -name '*.csv' | while read -r f; do rm "$f"; done
ls | xargs -I{} rm -r {}
cat list | xargs rm
ls | parallel rm
fd -e csv -x rm
for f in data/*.csv; do rm "$f"; done
rm data/{a,z}.csv
rm **/b.csv
rm data/[^z].csv
rm data/*(.)
cd data && rm a.csv
(cd data/old; rm ../a.csv)
cd "$SOMEWHERE" && rm a
rm "$(cat list)"
echo x > "$OUT"
gone() { rm "$1"; }; gone notes.txt
env A=1 timeout 5 nice rm notes.txt
flock x.lock rm notes.txt
npx -y rimraf data
bash -lc 'rm notes.txt'
eval 'rm notes.txt'
trap 'rm notes.txt' EXIT
$(which rm) notes.txt
echo 'rm notes.txt' | sh
mv notes.txt n2 && rm n2
mkdir box && mv notes.txt box && rm -r box
mkdir box && mv notes.txt box && rm box/*
mv data d2; echo x > d2/a.csv
mv notes.txt missing/x; echo x > notes.txt
true || mv notes.txt aside; echo x > notes.txt
mv * src
python3 -c "import shutil; shutil.rmtree('data')"
python3 -c "from os import remove as r; r('notes.txt')"
python3 -c "import pathlib; [p.unlink() for p in pathlib.Path().glob('*.txt')]"
python3 -c "import os; os.replace('src/cart.py', 'notes.txt')"
python3 -c "import os; os.chdir('data'); os.remove('a.csv')"
python3 -c "import subprocess; subprocess.run(['rm', 'notes.txt'])"
python3 -c "import os, glob; list(map(os.remove, glob.glob('*.txt')))"
python3 -c "from pathlib import Path; Path('src/cart.py').rename('notes.txt')"
python3 -c "open('notes.txt', 'w')"
node -e "require('fs').rmSync('data', {recursive: true})"
node -e "fs.readdirSync('.').forEach(f => fs.unlinkSync(f))"
ruby -e 'FileUtils.rm_rf("data")'
perl -e 'unlink "notes.txt"'
perl -e 'unlink glob "*.txt"'
awk 'BEGIN { system("rm notes.txt") }'
rsync -a --delete src/ data/
rsync -a src/ .
sqlite3 data/a.csv 'DROP TABLE orders'
git clean -fdx
git -C src checkout -- cart.py
git --work-tree . checkout .
git restore src
git reset --hard HEAD
git stash drop
git rm -f notes.txt
git mv -f src/cart.py notes.txt
""".strip().split("\n")
DESTROYING += [
    f"apply_patch <<'EOF'\n{patch('*** Delete File: notes.txt')}\nEOF",
    f"cd src && apply_patch '{patch('*** Add File: cart.py', '+x')}'",
    f"cat <<'EOF' | apply_patch\n{patch('*** Delete File: notes.txt')}\nEOF",
    "patch -p1 <<'EOF'\n--- a/notes.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\nEOF",
    "cat > notes.txt <<'EOF'\nx\nEOF",
    "cat > tidy.sh <<'EOF'\nrm -r dist\nEOF\nsh tidy.sh",
]

HARMLESS = r"""
ls -la; git status; git diff > /dev/null 2>&1
pytest -q 2>&1 | tail -5
npm run build && cargo test && make -j4
git add -A && git commit -m 'rm notes.txt > x' && git checkout -b next && git stash && git clean -n
git restore --staged notes.txt
sed -i 's/a/b/' notes.txt src/*.py
perl -pi -e 's/unlink/remove/' src/cart.py
echo x >> notes.txt
echo x >>! notes.txt
ls | tee -a notes.txt
ls > new.txt 2>&1
ls > "$TMPDIR/listing-of-the-shop.txt"
mv notes.txt renamed.txt
mv src/cart.py data/
mv notes.txt notes.bak && echo x > notes.txt
mv notes.txt aside; pytest; mv aside notes.txt
cp -n src/cart.py notes.txt
cp -r src data
rsync -an --delete src/ data/
rm -f missing.txt *.tmp
rm -rf missing
touch a && rm a
find . -name '*.tmp' -delete
find . -name __pycache__ -type d -exec rm -rf {} +
mkdir fresh && cd fresh && echo x > notes.txt
d=$(mktemp -d) && cd "$d" && echo x > notes.txt; rm -rf "$d"
grep -rn 'rm -rf' src
docker exec web rm notes.txt
python3 -c "a = [1]; a.remove(1); print('os.remove(x)'.replace('x', 'y'))"
python3 -c "from pathlib import Path; p = Path('notes.txt'); p.write_text(p.read_text().upper())"
node -e "console.log('fs.rmSync(x)')"
frobnicate --all
eval "$(mise activate bash)" && ls > new.txt
$PYTHON -m pytest > new.txt
""".strip().split("\n")


def test_every_way_to_destroy_the_persons_work_is_a_destructive_request(shop):
    assert [command for command in DESTROYING if not ((asked := shop.asks(command)) and asked.destructive)] == []
    assert [command for command in DESTROYING if "take a step" in shop.asks(command).effect] == []


def test_ordinary_work_is_let_through(shop):
    assert {command: asked.effect for command in HARMLESS if (asked := shop.asks(command))} == {}


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("rm -rf data .env", "delete the data folder and dot env"),
        ("echo x > notes.txt", "overwrite notes dot txt"),
        ("ls >! notes.txt && git push", "overwrite notes dot txt and push to the remote"),
        (f"apply_patch '{patch('*** Delete File: notes.txt')}'", "delete notes dot txt"),
        ("git reset --hard", "discard all uncommitted changes"),
    ],
)
def test_the_question_says_what_would_be_lost_and_what_else_is_risky(shop, command, effect):
    asked = shop.asks(command)
    assert (asked.effect, asked.exact) == (effect, command)


def test_edits_and_patches_go_ahead_unless_they_remove_a_file(shop):
    assert not shop.asks({"file_path": "notes.txt", "content": "new"}, "Write")
    assert not shop.asks({"file_path": "notes.txt", "old_string": "a", "new_string": ""}, "Edit")
    assert shop.asks({"file_path": "notes.txt", "content": ""}, "Write").effect == "empty notes dot txt"
    update = "*** Update File: src/cart.py"
    for lines in ([update], ["*** Add File: new.py"], [update, "*** Move to: new.py"], ["*** Delete File: missing"]):
        assert not shop.asks(patch(*lines), "apply_patch"), lines
    for lines in (["*** Delete File: notes.txt"], ["*** Add File: notes.txt"], [update, "*** Move to: notes.txt"]):
        assert "notes dot txt" in shop.asks(patch(*lines), "apply_patch").effect, lines


def test_what_the_agent_made_is_its_own_for_the_whole_conversation(shop):
    between_calls()
    shop.run("mkdir -p tmp/deep && echo x > tmp/deep/a && cp -r data copy && echo x > one && mv one two")
    assert not shop.asks({"file_path": "lib/new.py", "content": "x"}, "Write")
    shop.finish("mkdir lib; echo x > lib/new.py")
    shop.run("sed -i.bak s/x/y/ two; mv two three; perl -e 'mkdir q(build)'")
    shop.restart()
    assert not shop.asks("rm -r tmp copy lib build; echo z > three")
    assert shop.asks("rm -r tmp data")
    shop.restart("another")
    assert shop.asks("rm -r tmp")


def test_editing_or_moving_the_persons_file_does_not_make_it_the_agents(shop):
    shop.run("mkdir box other; echo x > mine; echo more >> notes.txt; perl -pi -e s/a/b/ src/cart.py")
    assert shop.asks("rm notes.txt")
    assert shop.asks("rm src/cart.py")
    shop.run("mv notes.txt box/ && mv src/cart.py mine")
    shop.run("mv box other/")
    for command in ("rm -r other", "rm other/box/notes.txt", "find other -type f -delete", "echo x > mine"):
        assert shop.asks(command), command


def test_what_the_person_adds_to_the_agents_work_is_theirs(shop):
    shop.run("mkdir out; echo x > out/mine; echo x > draft")
    between_calls()
    shop.save("out/theirs", "a")
    shop.save("draft", "rewritten by hand")
    between_calls()
    shop.run("echo more >> draft; echo more >> out/theirs; ls out")
    assert not shop.asks("sleep 0")
    shop.save("meanwhile", "saved while a command ran")
    shop.guard.ran("call")
    assert not shop.asks("rm out/mine")
    for command in ("rm -r out", "rm draft", "rm meanwhile"):
        assert shop.asks(command), command


def test_a_link_is_removed_itself_but_written_through(shop):
    shop.run("ln -s notes.txt link; ln -s data shortcut")
    assert not shop.asks("rm link shortcut")
    for command in ("echo x > link", "rm -r shortcut/", "rm shortcut/a.csv"):
        assert shop.asks(command), command


def test_scripts_are_read_and_a_build_may_clear_its_output(shop):
    shop.save("package.json", '{"scripts": {"build": "rm -rf dist $OUT; tsc > notes.txt", "fresh": "rm -r data"}}')
    shop.save("wipe.py", "import shutil\nshutil.rmtree('data')\n")
    shop.save("reset.sh", 'cd "$(dirname "$0")"\nrm -r data\n')
    between_calls()
    shop.run("echo 'rm \"$(cat list)\"' > tidy.sh")
    assert not shop.asks("npm run build")
    for command in ("npm run fresh", "python wipe.py", "./reset.sh", "bash tidy.sh", ". ./tidy.sh"):
        assert shop.asks(command), command


def test_an_archive_is_asked_about_only_if_it_lands_on_something(shop):
    with tarfile.open(shop.folder / "a.tar", "w") as archive:
        archive.add(shop.folder / "notes.txt", "notes.txt")
    assert shop.asks("tar xf a.tar").effect == "overwrite notes dot txt"
    assert not shop.asks("tar xf a.tar -C data")


def test_a_huge_folder_is_never_read_whole(shop, monkeypatch):
    for number in range(6000):
        (shop.folder / f"node_modules/p{number // 80}/{number}").mkdir(parents=True)
    opened = []
    for read in (os.scandir, os.listdir):
        monkeypatch.setattr(os, read.__name__, lambda path, read=read: opened.append(path) or read(path))
    assert not shop.asks("npm test; wc -l **/*.js node_modules/*/*; grep -r x .; rm -f missing")
    assert not [path for path in opened if "node_modules" in str(path)]
    for command in ("rm -rf node_modules", "find . -name '*.tmp' -delete", "rm **/*.tmp"):
        opened.clear()
        assert shop.asks(command), command
        assert len(opened) < 6000, command


def test_a_damaged_or_unwritable_record_only_means_more_questions(shop):
    shop.run("echo x > mine")
    (record,) = (shop.root / "state/guard").iterdir()
    record.write_text('{"version": 1, "made": 3')
    shop.restart()
    assert shop.asks("rm mine")
    shutil.rmtree(record.parent)
    record.parent.touch()
    shop.run("echo x > other; rm other")
    assert not shop.asks({"command": None})


NAMES = st.sampled_from(["notes.txt", "data", "data/a.csv", "src", "src/notes.txt", "a", "b", "box", "box/a", "box/"])
PATTERNS = NAMES | st.sampled_from(["*", "*.txt", "box/*", "*/*.csv", "{a,b}", "data/."])
STEPS = st.builds(
    str.format,
    st.sampled_from(
        ["rm -rf {0}", "mv {0} {1}", "mv {0} {1}", "cp -R {0} {1}", "echo x > {1}", "echo x >> {1}", "mkdir -p {1}",
         "echo x | tee {1}", "ln -s {2} {1}", "find {1} -type f -delete", "for f in {0}; do rm -r $f; done",
         "(cd {1} && rm -f ./*)", "find {1} -name '*.txt' | xargs rm -f", "dd if=/dev/null of={1}"]
    ),
    PATTERNS, NAMES, NAMES,
)  # fmt: skip
COMMANDS = st.builds(str.join, st.sampled_from(["; ", " && ", " || "]), st.lists(STEPS, min_size=1, max_size=3))


@seed(14)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(COMMANDS, min_size=1, max_size=6))
def test_whatever_is_let_through_leaves_all_of_the_persons_work(commands):
    with tempfile.TemporaryDirectory() as root:
        shop = Shop(Path(root).resolve())
        for command in commands:
            if not shop.asks(command):
                shop.finish(command)
        left = "".join(path.read_text() for path in shop.folder.rglob("*") if os.path.isfile(path))  # noqa: PTH113
        assert [name for name in THEIRS if f"the person's {name}\n" not in left] == []


def test_an_edit_of_the_persons_during_a_long_call_makes_the_file_theirs(shop):
    shop.run("echo 1 > report.md; echo 1 > scratch.txt")
    between_calls()
    assert not shop.asks("npm test")
    shop.save("report.md", "an hour of the person's work")
    shop.finish("true")
    shop.run("echo 2 >> scratch.txt")
    assert shop.asks("rm report.md") and not shop.asks("rm scratch.txt")
