"""Workers, clusters, resuming and cohorts: however the work is done, the file is the same."""

import json
import os
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster
from edf_files import write_edf

from somnicta import SleepStager, Work, read_recording
from somnicta.cli import workers
from somnicta.core.errors import SomnictaError
from somnicta.io.checkpoints import FolderCheckpoint
from somnicta.simulate import simulate_sleep

CHANNELS = ["LA1", "LA2"]
CHUNK = 2**16
N_CHUNKS = 12  # An hour of two channels at 100 Hz, at 21 epochs a chunk.


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    recording, labels = simulate_sleep(3, fs=100, channels=CHANNELS)
    SleepStager().fit(recording, labels).save(folder / "patient.model")
    for hour, name in enumerate(["first.edf", "second.edf"]):
        signals = {c: 10 * recording.read(c, 3600 * hour, 3600 * (hour + 1)) for c in CHANNELS}
        write_edf(folder / name, signals)
    return folder


@pytest.fixture
def here(made, tmp_path, monkeypatch):
    """A copy of the files as the current folder, in which an hour counts as a long recording."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "_WORTH_RESUMING", 0)
    monkeypatch.setattr(workers, "Work", partial(Work, chunk_samples=CHUNK))
    return tmp_path


@pytest.fixture
def stage(cli, here):
    return partial(cli, "stage", "--model", "patient.model")


@pytest.fixture
def plain(stage, here):
    """What staging a file writes with no workers and no interruption."""

    def written(*arguments):
        assert stage(*arguments, "-o", "plain.tsv").status == 0
        return (here / "plain.tsv").read_bytes()

    return written


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **settings) as started:
        yield started


@pytest.fixture
def chunks(monkeypatch):
    """Records which chunks are kept, and presses Ctrl-C once there are `limit` of them."""
    state, save = SimpleNamespace(saved=[], limit=None), FolderCheckpoint.save

    def counted(self, position, result):
        if len(state.saved) == state.limit:
            state.saved, state.limit = [], None
            raise KeyboardInterrupt
        save(self, position, result)
        state.saved.append(position)

    monkeypatch.setattr(FolderCheckpoint, "save", counted)
    return state


def test_worker_processes_write_the_same_file(stage, plain, here):
    assert stage("first.edf", "-o", "out.tsv", "--jobs", 2).status == 0
    assert (here / "out.tsv").read_bytes() == plain("first.edf")


def test_any_executor_gives_the_same_hypnogram(made):
    stager, recording = SleepStager.load(made / "patient.model"), read_recording(made / "first.edf")
    with ThreadPoolExecutor(3) as executor:
        shared = stager.stage(recording, work=Work(executor, chunk_samples=CHUNK))
    assert shared.to_frame().equals(stager.stage(recording).to_frame())


def test_a_cluster_computes_the_chunks_and_the_file_is_the_same(stage, plain, here, cluster):
    before = cluster.scheduler.n_tasks
    outcome = stage("first.edf", "-o", "out.tsv", "--scheduler", cluster.scheduler_address)
    assert outcome.status == 0, outcome.err
    assert cluster.scheduler.n_tasks - before >= N_CHUNKS
    assert (here / "out.tsv").read_bytes() == plain("first.edf")


def test_a_file_that_a_worker_cannot_see_is_named(here, cluster):
    stager, recording = SleepStager.load("patient.model"), read_recording("first.edf")
    (here / "first.edf").unlink()
    with (
        pytest.raises(SomnictaError, match=r"Cannot read .*first\.edf"),
        workers.WorkerFlags(scheduler=cluster.scheduler_address).executor() as executor,
    ):
        stager.stage(recording, work=Work(executor))


def test_workers_of_another_version_are_refused(stage, cluster, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "0.0.1")
    outcome = stage("first.edf", "-o", "out.tsv", "--scheduler", cluster.scheduler_address)
    assert (outcome.status, "lacks Somnicta 0.0.1" in outcome.err) == (1, True)


def test_a_scheduler_that_does_not_answer_is_named(stage, here, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        outcome = stage("first.edf", "-o", "out.tsv", "--scheduler", address)
    assert f"No Dask scheduler answers at {address}" in outcome.err
    assert not (here / "out.tsv").exists()


def test_a_mistyped_address_is_refused_with_the_right_form(stage):
    outcome = stage("first.edf", "-o", "out.tsv", "--scheduler", "tpc://mistyped")
    assert (outcome.status, "tcp://HOST:PORT" in outcome.err) == (1, True)


def test_a_worker_that_dies_gives_our_error():
    with (
        pytest.raises(SomnictaError, match="fewer --jobs"),
        workers.WorkerFlags(jobs=2).executor() as executor,
    ):
        executor.submit(os._exit, 1).result()


@pytest.mark.parametrize("flags", [("--jobs", 0), ("--jobs", 2, "--scheduler", "unused")])
def test_impossible_workers_are_refused(stage, flags):
    outcome = stage("first.edf", "-o", "out.tsv", *flags)
    assert (outcome.status, "--jobs" in outcome.err) == (1, True)


@pytest.mark.parametrize("command", [("stage", "--model", "patient.model"), ("features",)])
def test_an_interrupted_run_does_only_the_rest(cli, here, chunks, command):
    chunks.limit = 5
    assert cli(*command, "first.edf", "-o", "out.tsv").status == 130
    assert not (here / "out.tsv").exists()
    assert "Resuming" in cli(*command, "first.edf", "-o", "out.tsv").err
    assert chunks.saved == list(range(5, N_CHUNKS))
    assert not list(here.glob(".*"))
    cli(*command, "first.edf", "-o", "whole.tsv")
    assert (here / "out.tsv").read_bytes() == (here / "whole.tsv").read_bytes()


def test_a_chunk_that_was_half_written_is_done_again(stage, plain, here, chunks):
    chunks.limit = 5
    stage("first.edf", "-o", "out.tsv")
    (kept,) = here.glob(".out.tsv.resume/*/4.npz")
    kept.write_bytes(kept.read_bytes()[:500])
    stage("first.edf", "-o", "out.tsv")
    assert chunks.saved == list(range(4, N_CHUNKS))
    assert (here / "out.tsv").read_bytes() == plain("first.edf")


@pytest.mark.parametrize("change", ["the file", "a setting"])
def test_work_on_other_input_is_not_resumed(stage, plain, here, chunks, change):
    chunks.limit = 5
    stage("first.edf", "-o", "out.tsv")
    flags = ("--stimulation", 7) if change == "a setting" else ()
    if change == "the file":
        shutil.copyfile("second.edf", "first.edf")
    stage("first.edf", "-o", "out.tsv", *flags)
    assert chunks.saved == list(range(N_CHUNKS))
    assert (here / "out.tsv").read_bytes() == plain("first.edf", *flags)


def test_a_folder_resumes_though_the_kept_work_lies_in_it(stage, here, chunks):
    (here / "exports").mkdir()
    shutil.move("first.edf", "exports")
    chunks.limit = 5
    stage("exports", "-o", "exports/out.tsv")
    assert stage("exports", "-o", "exports/out.tsv").status == 0
    assert chunks.saved == list(range(5, N_CHUNKS))


def statuses(outcome):
    return [row["status"] for row in json.loads(outcome.out)["recordings"]]


def test_a_bad_file_in_a_cohort_is_reported_and_the_rest_finish(stage, plain, here):
    (here / "bad.edf").write_bytes(np.random.default_rng(0).bytes(2000))
    (here / "cohort.csv").write_text("recording\nfirst.edf\nbad.edf\nabsent.edf\nsecond.edf\n")
    outcome = stage("--manifest", "cohort.csv", "-o", "staged", "--json")
    assert statuses(outcome) == ["staged", "failed", "failed", "staged"]
    assert outcome.status == 1
    assert '2 of 4 recordings failed: "bad.edf", "absent.edf"' in outcome.err
    assert sorted(path.name for path in here.glob("staged/[!.]*")) == ["first.tsv", "second.tsv"]
    assert (here / "staged/second.tsv").read_bytes() == plain("second.edf")


def test_a_repeated_cohort_stages_only_what_has_changed(stage, here):
    (here / "cohort.csv").write_text("recording\nfirst.edf\nsecond.edf\n")
    run = partial(stage, "--manifest", "cohort.csv", "-o", "staged", "--json")
    assert statuses(run()) == ["staged", "staged"]
    assert statuses(run()) == ["kept", "kept"]
    shutil.copyfile("first.edf", "second.edf")
    assert statuses(run()) == ["kept", "staged"]
    (here / "staged/first.tsv").write_text("cut short")
    assert statuses(run()) == ["staged", "kept"]
    assert statuses(run("--causal")) == ["staged", "staged"]


def test_a_rows_cells_take_the_place_of_the_flags(cli, plain, here, cluster):
    (here / "seizures.csv").write_text("onset,duration\n600,60\n")
    (here / "cohort.csv").write_text(
        "recording,output,model,channel,stimulation,seizures\n"
        "first.edf,own.tsv,patient.model,LA2,7,seizures.csv\n"
    )
    address = cluster.scheduler_address
    outcome = cli("stage", "--manifest", "cohort.csv", "-o", "staged", "--scheduler", address)
    assert outcome.status == 0, outcome.err
    flags = "--channel", "LA2", "--stimulation", 7, "--seizures", "seizures.csv"
    assert (here / "staged/own.tsv").read_bytes() == plain("first.edf", *flags)


@pytest.mark.parametrize("victim", ["second.edf", "cohort.csv"])
def test_one_row_cannot_overwrite_the_input_of_another(stage, here, victim):
    (here / "cohort.csv").write_text(f"recording,output\nfirst.edf,{victim}\nsecond.edf,\n")
    before = (here / victim).read_bytes()
    assert statuses(stage("--manifest", "cohort.csv", "-o", ".", "--json")) == ["failed", "staged"]
    assert (here / victim).read_bytes() == before
