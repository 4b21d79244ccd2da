"""Studies on loopback: their files and processes, and a relay that delays or cuts links."""

import asyncio
import contextlib
import itertools
import json
import os
import socket
import subprocess
import threading
import time

import numpy as np

HOST = "127.0.0.1"
LOGISTIC = {"label": "died", "features": "age,dose,ward", "model": "logistic", "inference": True}


def patients(rows, seed):
    """A site's table as text. Each site has its own mix of ages."""
    random = np.random.default_rng(seed)
    age = random.normal(55 + seed % 7, 10, rows).round(1)
    dose = random.gamma(2, size=rows).round(3)
    ward = np.arange(rows) % 3
    died = random.random(rows) < 1 / (1 + np.exp(2.5 - 0.05 * age + 0.3 * dose - 0.4 * ward))
    lines = (f"{a},{d},{'abc'[w]},{y:d}" for a, d, w, y in zip(age, dose, ward, died.tolist()))
    return "\n".join(["age,dose,ward,died", *lines, ""])


class Relay:
    """Forwards ports of its own to others, and holds each byte back for `delay` seconds."""

    def __init__(self, delay=0.0):
        self.delay = delay
        self.cut_at = []  # counts of bytes, at which the connection that carries them is cut
        self.carried = 0
        self.recording = None  # a bytearray keeps all that passes
        self._pairs, self._servers = set(), []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def forward(self, port):
        """A new port that leads to `port`."""
        server = self._call(asyncio.start_server(lambda *ends: self._serve(port, *ends), HOST, 0))
        self._servers.append(server)
        return server.sockets[0].getsockname()[1]

    async def _serve(self, port, near_reader, near):
        with contextlib.suppress(OSError, asyncio.CancelledError), contextlib.closing(near):
            far_reader, far = await asyncio.open_connection(HOST, port)
            await asyncio.sleep(2 * self.delay)  # as TCP's own handshake would take
            self._pairs.add(pair := (near, far))
            with contextlib.closing(far):
                ways = self._carry(near_reader, far, pair), self._carry(far_reader, near, pair)
                await asyncio.gather(*ways)
            self._pairs.discard(pair)

    async def _carry(self, reader, writer, pair):
        late = asyncio.Queue()
        delivery = asyncio.ensure_future(self._deliver(late, writer))
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                self.carried += len(data)
                if self.recording is not None:
                    self.recording += data
                if self.cut_at and self.carried >= self.cut_at[0]:
                    writer.write(data[: max(len(data) - self.carried + self.cut_at.pop(0), 0)])
                    self._abort([pair])
                    break
                late.put_nowait((time.monotonic() + self.delay, data))
        late.put_nowait((0, b""))
        await delivery

    @staticmethod
    async def _deliver(late, writer):
        with contextlib.suppress(OSError):
            while (item := await late.get())[1]:
                await asyncio.sleep(max(item[0] - time.monotonic(), 0))
                if not writer.is_closing():
                    writer.write(item[1])
            writer.write_eof()

    @staticmethod
    def _abort(pairs):
        for pair in list(pairs):
            for writer in pair:
                writer.transport.abort()

    async def _stop(self):
        for server in self._servers:
            server.close()
        self._abort(self._pairs)
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def close(self):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Study(contextlib.ExitStack):
    """A study in `folder`, for a `with` block. Its last site has no port.

    `links` is None, "chain" or "ring". With a relay, all links pass through that.
    """

    def __init__(self, program, folder, count=4, options=LOGISTIC, links=None, relay=None):
        super().__init__()
        self.program, self.folder, self.relay = str(program), folder, relay
        self.names = [f"s{k}" for k in range(count)]
        self.processes, self.ports, sites = {}, {}, {}
        if relay:
            self.callback(relay.close)
        self.callback(self.kill_all)
        for seed, name in enumerate(self.names):
            (folder / f"{name}.csv").write_text(patients(120 + 10 * seed, seed))
            key = subprocess.check_output([self.program, "key", folder / f"{name}.key"], text=True)
            sites[name] = {"key": key.strip()}
        for name in self.names[:-1]:
            port = self.ports[name] = self.reserve_port()
            sites[name]["address"] = f"{HOST}:{relay.forward(port) if relay else port}"
        self.document = {"options": dict(options), "sites": sites}
        if count == 2:
            self.document["accept_two_sites"] = True
        if links:
            ends = self.names + self.names[:1] * (links == "ring")
            self.document["links"] = list(itertools.pairwise(ends))
        self.write()

    def reserve_port(self):
        """A port that stays bound, so that no other program gets it while its site is down."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        return holder.getsockname()[1]

    def write(self, file="study.json", **changes):
        (self.folder / file).write_text(json.dumps(self.document | changes))
        return file

    def start(self, name, *more, study="study.json", key=None, out=True):
        words = [self.program, "join", study, f"{name}.csv", "--as", name, "--json"]
        words += ["--key", key or f"{name}.key", *(["--out", name] if out else [])]
        if self.relay and name in self.ports:
            words += ["--listen", f"{HOST}:{self.ports[name]}"]
        self._spawn(name, [*words, *map(str, more)])

    def _spawn(self, name, words):
        with (
            open(self.folder / f"{name}.out", "w") as printed,
            open(self.folder / f"{name}.err", "a") as said,
        ):
            self.processes[name] = subprocess.Popen(
                words,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=said,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
            )

    def start_all(self, *more, **how):
        for name in self.names:
            self.start(name, *more, **how)

    def kill(self, name):
        """Returns whether the site was still at work."""
        process = self.processes[name]
        process.kill()
        return process.wait() != 0 and not self.printed(name).endswith("}\n")

    def restart(self, name):
        self._spawn(name, self.processes[name].args)

    def kill_all(self):
        for name in self.processes:
            self.kill(name)

    def printed(self, name):
        return (self.folder / f"{name}.out").read_text()

    def said(self, name):
        return (self.folder / f"{name}.err").read_text()

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, {name: self.said(name) for name in self.processes}
            time.sleep(0.01)

    def statuses(self, names=None, seconds=60):
        processes = [self.processes[name] for name in names or self.processes]
        self.until(lambda: all(process.poll() is not None for process in processes), seconds)
        return [process.returncode for process in processes]

    def results(self, seconds=60):
        """Each site's summary, once all have ended well."""
        self.statuses(seconds=seconds)
        for name, process in self.processes.items():
            assert process.returncode == 0 or self.printed(name), self.said(name)
            assert process.returncode <= 0, self.said(name)
        return [json.loads(self.printed(name)) for name in self.processes]

    def run(self, *more, **how):
        self.start_all(*more, **how)
        return self.results()

    def model(self, name):
        """The model's file without the record of its training."""
        stored = json.loads((self.folder / name / "model.json").read_text())
        return {key: value for key, value in stored.items() if key != "training"}


def disturb(study, seed, seconds, size):
    """Runs a study of about `seconds` and `size` bytes, and meanwhile cuts links and kills sites.

    Returns the summaries, and how many cuts and kills struck.
    """
    random = np.random.default_rng(seed)
    relay, kills = study.relay, 0
    cuts = random.integers(0 if seed % 2 else 1, 6)
    relay.cut_at = sorted(relay.carried + random.integers(0, size, cuts))
    study.start_all()
    for _ in range(random.integers(1, 4) if seed % 2 else 0):
        time.sleep(random.uniform(0, seconds))
        victims = random.choice(study.names, random.integers(1, 3), replace=False)
        struck = [name for name in victims if study.kill(name)]
        time.sleep(random.uniform(0, 0.1))
        for name in struck:
            study.restart(name)
        kills += len(struck)
    return study.results(), int(cuts) - len(relay.cut_at), kills
