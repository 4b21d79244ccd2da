"""Steps with several tasks, which are played here by the variables that srun sets."""

import signal
import subprocess
import time

import pytest
from conftest import PROGRAM

STEP = {
    "SLURM_STEP_NUM_TASKS": "3",
    "OMPI_MCA_ess_singleton_isolated": "1",  # no daemon, and no network
    "OMPI_MCA_btl": "self",
    "LSAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks
}
BROKEN_STEP = {**STEP, "OMPI_MCA_pml": "none"}
PROBLEM = ("--problem", "quadratic:dim=3,sigma=1", "--step", 0.1)
RUN = (*PROBLEM, "--tolerance", 0, "--iterations", 20)

needs_mpi = pytest.mark.skipif(
    not (PROGRAM.parent / "libtrackgrad_mpi.so").exists(), reason="built without MPI"
)


@pytest.mark.parametrize("command", ["train", "compare", "evaluate"])
def test_help_does_not_start_mpi(trackgrad, command):
    result = trackgrad(command, "--help", env=BROKEN_STEP)
    assert "--no-mpi" in result.stdout and result.stderr == ""


def test_help_ends_the_reading_of_options(trackgrad):
    assert trackgrad("train", "-" + "h" * 500).stdout == trackgrad("train", "--help").stdout


def test_each_task_can_have_its_own_seed(trackgrad):
    def objective(seed, *words, **options):
        return trackgrad.json("train", *RUN, "--seed", seed, *words, **options)["objective"]

    tasks = [objective(seed, "--no-mpi", env=BROKEN_STEP) for seed in (0, 1)]
    assert tasks == [objective(0), objective(1)]
    assert tasks[0] != tasks[1]
    trackgrad("compare", *RUN, "--method", "gt", "--no-mpi", env=BROKEN_STEP)


def test_a_separate_task_reports_its_first_bad_option(trackgrad):
    message = trackgrad.refusal("train", "--zzz", "--step", "x", "--no-mpi", env=BROKEN_STEP)
    assert "no option --zzz" in message and "MPI" not in message


@needs_mpi
@pytest.mark.parametrize(
    ("env", "words"), [(STEP, "MPI finds no others"), (BROKEN_STEP, "MPI could not start")]
)
def test_a_step_without_mpi_names_both_remedies(trackgrad, env, words):
    result = trackgrad("train", *RUN, env=env, status=1)
    last = result.stderr.splitlines()[-1]
    assert last.startswith(f"trackgrad: this is one of 3 tasks, but {words}")
    assert "--mpi=pmix" in last and "--no-mpi" in last
    assert result.stdout == ""


@needs_mpi
def test_sigusr1_to_mpirun_stops_the_run_with_a_checkpoint(trackgrad, tmp_path):
    endless = ("train", *PROBLEM, "--tolerance", 0, "--iterations", 10**11, "--out", "run")
    command = trackgrad.command(*endless, "--checkpoint-every", 2000, ranks=2)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as job:
        try:
            deadline = time.monotonic() + 60
            while not (tmp_path / "run/checkpoint.bin").exists():
                assert job.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            job.send_signal(signal.SIGUSR1)
            printed, errors = job.communicate(timeout=60)
        finally:
            job.terminate()
    assert job.returncode == 128 + signal.SIGUSR1
    assert "interrupted" in printed.lower() and "could not start" not in errors
    assert (tmp_path / "run/nodes.npy").exists()
