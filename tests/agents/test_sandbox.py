import subprocess

from tests.support.sandbox import Sandbox


def test_closing_a_sandbox_ends_its_detached_processes_and_no_others():
    with Sandbox("terminal") as other:
        stays = subprocess.Popen(["sleep", "60"], env=other.env)
        with Sandbox("terminal") as sandbox:
            daemon = subprocess.Popen(["sleep", "60"], env=sandbox.env, start_new_session=True)
        daemon.wait(10)
        assert stays.poll() is None
    stays.wait(10)
