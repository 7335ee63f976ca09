"""A SLURM of one node on loopback, whose daemons and files all live in one scratch folder."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tools import SEARCH_PATH, require_programs

GPUS = 4

CONFIGURATION = """
ClusterName=scratch
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=64 Gres=gpu:{gpus}
PartitionName=all Nodes=ALL Default=YES
"""


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "SLURM took too long"
        time.sleep(0.2)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Slurm:
    def __init__(self, folder):
        # Nothing of a real cluster that the tests may be running on.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("SLURM", "SBATCH", "SRUN"))}
        self.environment = {**inherited, "SLURM_CONF": str(folder / "slurm.conf"), "PATH": SEARCH_PATH}

    def run(self, *command, cwd=None, **variables):
        environment = {**self.environment, **variables}
        return subprocess.check_output(list(map(str, command)), cwd=cwd, env=environment, text=True, timeout=60).strip()

    def job(self, number):
        fields = self.run("scontrol", "show", "job", number).split()
        return dict(field.split("=", 1) for field in fields if "=" in field)

    def wait(self, number):
        """Returns the job's exit status."""
        wait_until(lambda: self.job(number)["JobState"] not in ("PENDING", "RUNNING", "COMPLETING"))
        return int(self.job(number)["ExitCode"].split(":")[0])


def write_configuration(folder):
    controller_port, node_port = free_ports(2)
    host = socket.gethostname().split(".")[0]
    facts = {"host": host, "user": getpass.getuser(), "controller_port": controller_port, "node_port": node_port}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, gpus=GPUS, **facts))
    for gpu in range(GPUS):  # SLURM only counts and numbers them
        (folder / f"gpu{gpu}").symlink_to(os.devnull)
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-{GPUS - 1}]\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))


@contextlib.contextmanager
def running_slurm():
    require_programs("SLURM", "munged", "slurmctld", "slurmd", "sbatch")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))  # short, for the sockets
        write_configuration(folder)
        slurm = Slurm(folder)

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=slurm.environment, cwd=folder))
            stack.callback(daemon.terminate)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D", "-i")
        start("slurmd", "-D")
        wait_until(lambda: slurm.run("sinfo", "--noheader", "--format=%t") == "idle")
        try:
            yield slurm
        finally:
            slurm.run("scancel", "--partition=all")
            wait_until(lambda: not slurm.run("squeue", "--noheader"))
