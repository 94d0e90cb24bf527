import subprocess

import numpy as np
import pytest

from tests.support.hearing import Hearing
from tests.support.recordings import room_tone
from tests.support.speech import synthesise
from voice_agent.domain.failure import Failure
from voice_agent.english.project_words.terms import TermKind
from voice_agent.project.vocabulary import Vocabulary
from voice_agent.project.vocabulary.project_terms import defined_terms, list_files, listed_terms


def git(folder, *arguments, given=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, input=given, check=True, capture_output=True, text=True
    ).stdout


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def indexed(paths, folder):
    vocabulary = Vocabulary(paths)
    vocabulary.index(folder)
    vocabulary.wait(folder)
    return vocabulary


def names(folder, *kinds):
    files = list_files(folder)
    return {term.name for term in listed_terms(folder, files) | defined_terms(folder, files) if term.kind in kinds}


def test_a_spoken_file_name_is_written_and_coughs_write_nothing(paths, tmp_path):
    write(tmp_path, {"user_store.py": "".join(f"def load_part_{number}(): ...\n" for number in range(200))})
    vocabulary = indexed(paths, tmp_path)
    cough = room_tone(0.3, level=0.3) * np.exp(-np.linspace(0, 5, 4800, dtype=np.float32))
    breath = room_tone(1.2, level=0.02) * np.hanning(19_200).astype(np.float32)
    with Hearing() as hearing:
        noises = hearing.settle(hearing.hear(breath, room_tone(0.6), cough, cough, room_tone(0.6), breath)).text
        speech = hearing.settle(hearing.hear(synthesise("Please fix user store dot pie."))).text
    assert vocabulary.correct(tmp_path, noises) == ("", ())
    assert "user_store.py" in vocabulary.correct(tmp_path, speech)[0]


def test_git_gives_branches_and_new_files_but_not_ignored_ones(tmp_path):
    write(tmp_path, {".gitignore": "built.js\n", "built.js": "", "new file.py": ""})
    git(tmp_path, "init", "-b", "fix/login")
    git(tmp_path, "commit", "--allow-empty", "-m", "First")
    git(tmp_path, "update-ref", "refs/remotes/origin/dark-mode", "HEAD")
    assert names(tmp_path, TermKind.FILE, TermKind.BRANCH) == {".gitignore", "new file.py", "fix/login", "dark-mode"}


def test_outside_git_hidden_and_installed_folders_are_skipped(tmp_path):
    write(tmp_path, {"src/deep/app.py": "", ".venv/lib.py": "", "node_modules/left/pad.js": ""})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert list_files(tmp_path) == ["src/deep/app.py"]


def test_definitions_are_found_in_many_languages(tmp_path):
    sources = {
        "a.py": "MAX_SIZE = 1\nclass UserStore(Base):\n    async def get_user(self):\n        local_name = 2\n",
        "a.ts": "export const useCart = () => {}\nexport interface CartItem {\nclass Cart {\n  addItem(a: A): void {\n",
        "a.go": "type OrderQueue struct {\nfunc (q *OrderQueue) PushOrder(o Order) {\n",
        "a.rs": "pub(crate) async fn read_frame() {}\npub const FRAME_SIZE: usize = 1;\n",
        "a.java": "public final class Billing {\n    public static List<Bill> findBills(int id) {\n",
        "a.c": "#define BUF_LEN 8\nstatic char *copy_name(int n)\n{\n    if (is_ready(n)) {\n",
        "notes.md": "def not_code(): ...",
    }
    write(tmp_path, sources)
    assert names(tmp_path, TermKind.TYPE) == {"UserStore", "CartItem", "Cart", "OrderQueue", "Billing"}
    assert names(tmp_path, TermKind.CONSTANT) == {"MAX_SIZE", "FRAME_SIZE", "BUF_LEN"}
    functions = {"get_user", "useCart", "addItem", "PushOrder", "read_frame", "findBills", "copy_name"}
    assert names(tmp_path, TermKind.FUNCTION) == functions


def test_dependencies_come_from_every_manifest_that_can_be_read(tmp_path):
    manifests = {
        "pyproject.toml": '[project]\ndependencies = ["httpx>=1"]\n[dependency-groups]\ndev = ["mypy"]\n',
        "web/package.json": '{"name": "web", "devDependencies": {"vitest": "^1"}}',
        "Cargo.toml": '[dependencies]\nserde = { version = "1", features = ["derive"] }\n',
        "go.mod": "require (\n\tgithub.com/go-chi/chi/v5 v5.0.1\n)\n",
        "requirements.txt": "# pinned\nuvicorn[standard]==1\nhttps://user:password@example.com/private.whl\n",
        "Gemfile": "gem 'sidekiq'\n",
        "broken/package.json": '{"dependencies": ',
    }
    write(tmp_path, manifests)
    assert names(tmp_path, TermKind.DEPENDENCY) == {"httpx", "mypy", "vitest", "serde", "chi", "uvicorn", "sidekiq"}


def test_secrets_and_links_are_never_read(tmp_path):
    project = tmp_path / "project"
    write(tmp_path, {"outside.py": "OUT_SIDE = 1", "project/.env": "API_KEY = 1", "project/.ssh/keys.sh": "SSH_KEY=1"})
    (project / "linked.py").symlink_to(tmp_path / "outside.py")
    git(project, "init")
    assert {".env", ".ssh/keys.sh", "linked.py"} == set(list_files(project))
    assert names(project, TermKind.CONSTANT) == set()


def test_a_refresh_finds_new_files_and_each_project_keeps_its_own(paths, tmp_path):
    vocabulary = indexed(paths, tmp_path)
    write(tmp_path, {"order_list.py": ""})
    assert vocabulary.correct(tmp_path, "order list dot pie")[0] == "order list dot pie"
    for folder in (tmp_path, tmp_path / "missing"):
        vocabulary.index(folder)
        vocabulary.wait(folder)
    assert vocabulary.correct(tmp_path, "order list dot pie")[0] == "order_list.py"
    assert vocabulary.correct(tmp_path / "missing", "order list dot pie")[0] == "order list dot pie"


def test_a_huge_repository_is_indexed_while_utterances_go_on(paths, tmp_path):
    git(tmp_path, "init")
    blob = git(tmp_path, "hash-object", "-w", "--stdin", given="").strip()
    files = ["user_store.py", *(f"part{number % 500}/user_store_{number}.json" for number in range(100_000))]
    git(tmp_path, "update-index", "--index-info", given="".join(f"100644 {blob}\t{file}\n" for file in sorted(files)))
    vocabulary = Vocabulary(paths)
    vocabulary.index(tmp_path)
    assert vocabulary.correct(tmp_path, "user store dot pie")[0] == "user store dot pie"
    vocabulary.wait(tmp_path)
    written, _ = vocabulary.correct(tmp_path, "Read user store 73512 dot Jason in user store dot pie")
    assert written == "Read user_store_73512.json in user_store.py"


def test_a_taught_word_survives_a_restart(paths, tmp_path):
    Vocabulary(paths).learn("red is", "Redis")
    restarted = Vocabulary(paths)
    assert restarted.correct(tmp_path, "Keep the sessions in red is")[0] == "Keep the sessions in Redis"
    assert restarted.correct(tmp_path, "red is the error colour")[0] == "red is the error colour"
    assert (paths.state / "taught_words.json").stat().st_mode & 0o777 == 0o600


def test_a_spelled_word_needs_no_mishearing_and_the_newest_lesson_wins(paths, tmp_path):
    vocabulary = Vocabulary(paths)
    vocabulary.learn("", "Redis")
    assert vocabulary.correct(tmp_path, "use red is for that", typed=True)[0] == "use Redis for that"
    vocabulary.learn("post grass", "Postgres")
    vocabulary.learn("Post grass", "PostgREST")
    assert vocabulary.correct(tmp_path, "start post grass")[0] == "start PostgREST"


@pytest.mark.parametrize("written", ["", "...", "a" * 101, "red\x1b[31m"])
def test_what_is_not_a_word_is_refused(paths, written):
    with pytest.raises(Failure, match="only learn a word"):
        Vocabulary(paths).learn("red is", written)


def test_damaged_taught_words_are_reported_and_not_overwritten(paths):
    file = paths.state / "taught_words.json"
    file.write_text('{"version": 1, "words": {"Redis"')
    with pytest.raises(Failure, match="mend or delete"):
        Vocabulary(paths).learn("", "Kafka")
    assert "Redis" in file.read_text()
