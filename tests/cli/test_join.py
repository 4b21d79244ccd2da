"""trackgrad key and join: the result over TLS links, the study file, and who is let in."""

import contextlib
import json
import socket
import ssl
import subprocess

import numpy as np
import pytest
from study_rig import HOST, LOGISTIC, Relay, Study

MLP = {"label": "died", "features": "age,dose,ward", "model": "mlp:2", "method": "gt"}


@pytest.fixture
def make(trackgrad, tmp_path):
    with contextlib.ExitStack() as studies:
        yield lambda **how: studies.enter_context(Study(trackgrad.command()[0], tmp_path, **how))


def pooled_fit(study):
    """Estimates and standard errors by Newton's method in NumPy, by the name of the term."""
    lines = [
        line.split(",")
        for name in study.names
        for line in (study.folder / f"{name}.csv").read_text().split()[1:]
    ]
    table = np.array([[1, a, d, w == "b", w == "c", y] for a, d, w, y in lines], object)
    X, y = table[:, :-1].astype(float), table[:, -1].astype(float)
    x = np.zeros(5)
    for _ in range(20):
        p = 1 / (1 + np.exp(-X @ x))
        covariance = np.linalg.inv(X.T * (p * (1 - p)) @ X)
        x += covariance @ X.T @ (y - p)
    terms = ["(intercept)", "age", "dose", "ward=b", "ward=c"]
    return dict(zip(terms, zip(x, np.sqrt(np.diag(covariance)))))


def assert_pooled(study, results):
    expected = pooled_fit(study)
    for result in results:
        assert result["status"] == "converged" and result["nodes"] == len(study.names)
        assert result["coefficients"] == results[0]["coefficients"]
    assert {row["term"] for row in results[0]["coefficients"]} == set(expected)
    for row in results[0]["coefficients"]:
        assert (row["estimate"], row["std_error"]) == pytest.approx(expected[row["term"]], rel=1e-7)


def test_a_key_is_private_and_never_replaced(trackgrad, tmp_path):
    made = trackgrad("key", "north.key")
    secret = (tmp_path / "north.key").read_bytes()
    assert made.stderr == "" and len(made.stdout.split()) == 1
    assert (tmp_path / "north.key").stat().st_mode & 0o777 == 0o600
    assert "never overwritten" in trackgrad.refusal("key", "north.key")
    assert (tmp_path / "north.key").read_bytes() == secret
    assert trackgrad("key", "north.key", "--show").stdout == made.stdout
    assert trackgrad("key", "south.key").stdout != made.stdout


def test_a_site_is_not_told_to_resume_a_checkpoint_of_train(trackgrad, make):
    train = ("train", "--problem=quadratic:dim=2", "--out=s0")
    trackgrad(*train, "--checkpoint-every=10")
    assert "--resume" in trackgrad.refusal(*train)
    study = make(count=3)
    study.start_all()
    assert study.statuses() == [2, 2, 2]
    assert "--overwrite" in study.said("s0") and "--resume" not in study.said("s0")


@pytest.mark.parametrize(("count", "links"), [(4, None), (4, "chain"), (20, None), (20, "chain")])
def test_every_site_gets_the_pooled_fit(make, tmp_path, count, links):
    study = make(count=count, links=links)
    results = study.run()
    assert_pooled(study, results)
    assert results[0]["method"] == "newton"
    assert links or results[0]["rounds"] <= 40
    for name in study.names:
        files = {path.name for path in (tmp_path / name).iterdir()}
        assert {"model.json", "coefficients.csv", "report.html", "disclosure.log"} <= files
        assert not [file for file in files if file.startswith(("checkpoint", "ending", "."))]
        assert study.model(name) == study.model("s0")
    nodes = np.load(tmp_path / "s1" / "nodes.npy")
    assert nodes.shape == (count, 5) and np.isfinite(nodes).all() and (nodes == nodes[0]).all()


@pytest.mark.parametrize(
    ("count", "links", "width", "iterations"),
    [
        (4, "chain", 2, 60),
        (3, None, 2, 60),
        (3, "chain", 19_000, 3),
    ],  # the last sends rows of over 1 MiB
)
def test_an_mlp_has_the_iterates_of_one_process(make, trackgrad, count, links, width, iterations):
    options = MLP | {"model": f"mlp:{width}", "iterations": iterations, "step": 0.1 / width}
    study = make(count=count, links=links, options=options)
    study.run("--rows-per-parameter", 0)
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    network = f"{'path' if links else 'complete'}:{count}"
    trackgrad(
        "train", *(f"{n}.csv" for n in study.names), *words, "--network", network, "--out", "one"
    )
    expected = np.load(study.folder / "one" / "nodes.npy")
    assert np.ptp(expected, axis=0).max() > 1e-9 or not links
    for node, name in enumerate(study.names):
        nodes = np.load(study.folder / name / "nodes.npy")
        np.testing.assert_allclose(nodes[node], expected[node], rtol=1e-9, atol=1e-12)
        assert np.isnan(nodes).any(axis=1).sum() == (count - 1 if links else 0)


def test_nothing_travels_in_the_clear(make):
    relay = Relay()
    relay.recording = bytearray()
    make(count=3, relay=relay).run()
    assert len(relay.recording) > 10_000
    assert not [word for word in (b"logistic", b"ward", b"died") if word in relay.recording]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"options": LOGISTIC | {"robust": True}}, "the option robust"),
        ({"links": [["s0", "s1"], ["s0", "s2"]]}, "the links of s1"),
    ],
)
def test_another_study_is_refused_with_the_difference(make, change, named):
    study = make(count=3)
    study.start("s0")
    study.start("s1")
    study.start("s2", study=study.write("other.json", **change))
    assert study.statuses() == [2, 2, 2]
    for name in study.names:
        assert f"differ in {named}" in study.said(name) and not study.printed(name)


def test_another_version_is_refused(make, trackgrad, tmp_path):
    study = make(count=2)
    version = trackgrad("--version").stdout.split()[1].encode()
    with open(study.program, "rb") as program:
        patched = program.read().replace(version + b"\0", b"9" * len(version) + b"\0")
    (tmp_path / "later").write_bytes(patched)
    (tmp_path / "later").chmod(0o700)
    study.start("s0")
    study.program = str(tmp_path / "later")
    study.start("s1")
    assert study.statuses() == [2, 2]
    assert f"the version of trackgrad: it is {version.decode()} at the first" in study.said("s0")


def test_the_spelling_of_a_study_does_not_count(make, tmp_path):
    study = make(count=2, options=LOGISTIC | {"tolerance": 1e-10, "no-intercept": False})
    options = {"tolerance": "0.0000000001", **LOGISTIC, "features": ["age", "dose", "ward"]}
    text = json.dumps(study.document | {"options": options, "links": [["s1", "s0"]]}, indent=3)
    (tmp_path / "same.json").write_text(text, encoding="utf-8-sig")
    study.start("s0")
    study.start("s1", study="same.json")
    assert_pooled(study, study.results())


def test_strangers_do_not_disturb_a_run(make, trackgrad):
    study = make(count=3)
    study.start("s0")
    door = (HOST, study.ports["s0"])

    def is_open():
        with socket.socket() as caller:
            return caller.connect_ex(door) == 0

    study.until(is_open)
    silent = [study.enter_context(socket.create_connection(door)) for _ in range(150)]
    assert silent[0].recv(1) == b""  # it had to make room
    with socket.create_connection(door, 20) as caller, contextlib.suppress(ConnectionError):
        caller.sendall(np.random.default_rng(0).bytes(3000))
        assert len(b"".join(iter(lambda: caller.recv(99), b""))) < 10  # at most an alert
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for version in (ssl.TLSVersion.TLSv1_3, ssl.TLSVersion.TLSv1_2):  # neither has a key
        context.maximum_version = version
        with pytest.raises(OSError), context.wrap_socket(socket.create_connection(door)) as caller:
            caller.recv(1)

    sites = study.document["sites"] | {"s2": {"key": trackgrad("key", "new.key").stdout.strip()}}
    study.start("s2", "--timeout", 0.6, study=study.write("new.json", sites=sites), key="new.key")
    assert study.statuses(["s2"]) == [1]
    assert "it does not know this site's key" in study.said("s2")
    study.start("s1")
    study.start("s2")
    assert_pooled(study, study.results())
    assert "Turned away a caller from 127.0.0.1" in study.said("s0")


def test_a_site_does_not_talk_to_another_key_at_the_right_address(make, trackgrad):
    study = make(count=2)
    sites = study.document["sites"]
    changed = sites | {"s0": sites["s0"] | {"key": trackgrad("key", "new.key").stdout.strip()}}
    study.start("s0", study=study.write("new.json", sites=changed), key="new.key")
    study.start("s1")
    study.until(lambda: "the key there is not the one in the study" in study.said("s1"))


def test_bad_data_at_one_site_stops_all_and_stays_there(make, tmp_path):
    study = make(links="chain")
    with open(tmp_path / "s3.csv", "a") as table:
        table.write("Smith,1,a,0\n")
    study.start_all()
    assert study.statuses() == [2] * 4
    assert "Smith" in study.said("s3")
    for name in study.names[:3]:
        assert "the site s3 stopped" in study.said(name) and "Smith" not in study.said(name)


KEYS = [f"ed25519:{digit * 64}" for digit in "123"]
SITES = {
    "a": {"key": KEYS[0], "address": f"{HOST}:1"},
    "b": {"key": KEYS[1]},
    "c": {"key": KEYS[2]},
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"link": []}, "a study has no 'link'"),
        ({"links": [["a", "b"]]}, "no links lead from a to c"),
        ({"links": [["a", "b"], ["b", "c"]]}, "neither has an address"),
        ({"links": [["a", "d"]]}, "'d', which is not in"),
        ({"links": [["a", "b", "c"]]}, "a link must be two names"),
        ({"sites": {"a": SITES["a"]}}, "2 to 256 sites"),
        ({"sites": {"a": SITES["a"], "b": SITES["b"]}}, "accept_two_sites"),
        ({"sites": SITES | {"c": SITES["b"]}}, "b and c have the same key"),
        ({"sites": SITES | {"c": {"key": KEYS[2][:-2]}}}, 'c needs a "key"'),
        ({"sites": SITES | {"c": {"key": KEYS[2], "address": "host"}}}, "must be HOST:PORT"),
        ({"sites": SITES | {"c": {"key": KEYS[2], "adress": "host:1"}}}, "has 'adress'"),
        ({"options": {"lable": "y"}}, "no option 'lable'"),
        ({"options": {"out": "run"}}, "each site gives --out"),
        ({"options": {"network": "ring:3"}}, "its links are the network"),
        ({"options": {"l2": [1, 2]}}, "not an option that takes a list"),
        ({"options": {"model": "mlp:4"}}, "show a site's gradients"),
        ({}, "is not the key that the study has for b"),
    ],
)
def test_a_bad_study_is_refused_before_any_connection(trackgrad, tmp_path, change, message):
    (tmp_path / "study.json").write_text(json.dumps({"options": LOGISTIC, "sites": SITES} | change))
    subprocess.run(trackgrad.command("key", tmp_path / "b.key"), capture_output=True, check=True)
    assert message in trackgrad.refusal(
        "join", "study.json", "b.csv", "--as", "b", "--key", "b.key"
    )
