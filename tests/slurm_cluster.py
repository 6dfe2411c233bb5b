"""A real one-node SLURM on loopback, with two pretend GPUs.

    python tests/slurm_cluster.py [--accounting] COMMAND...

runs a command against it. It needs Debian's slurmctld, slurmd, slurm-client and munge. An
accounting database, and so `sacct`, needs slurmdbd and mariadb-server too.
"""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "srun"]
ACCOUNTING_PROGRAMS = ["slurmdbd", "mariadbd", "mariadb-install-db"]
# With a hyphen, as the names of many real GPUs have.
GPU = "pretend-32"
CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
GresTypes=gpu
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:{gpu}:2
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
PartitionName=gpu Nodes=ALL MaxTime=INFINITE State=UP
PartitionName=requeue Nodes=ALL MaxTime=INFINITE State=UP PreemptMode=REQUEUE
PartitionName=urgent Nodes=ALL MaxTime=INFINITE State=UP PriorityTier=9
"""
GRES = f"Name=gpu Type={GPU} File=/dev/null\nName=gpu Type={GPU} File=/dev/zero\n"
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={ports[2]}
AccountingStoragePass={home}/munge.sock
"""
DATABASE_CONF = """\
AuthInfo=socket={home}/munge.sock
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={ports[2]}
CommunicationParameters=NoInAddrAny
SlurmUser={user}
PidFile={home}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={ports[3]}
StorageUser=slurm
StoragePass={password}
"""
DATABASE_USER = """\
CREATE USER slurm@'127.0.0.1' IDENTIFIED BY '{password}';
GRANT ALL ON slurm_acct_db.* TO slurm@'127.0.0.1';
"""


def missing_programs(accounting=False):
    needed = PROGRAMS + ACCOUNTING_PROGRAMS * accounting
    return [name for name in needed if not shutil.which(name, path=SEARCH_PATH)]


@contextmanager
def cluster(accounting=False):
    """Yields the environment variables under which SLURM's commands reach this cluster."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        home.chmod(0o755)
        ports = _free_ports(4)
        variables = _configure(home, ports, accounting)
        env = os.environ | variables

        def start(name, *arguments):
            log = stack.enter_context((home / f"{name}.log").open("w"))
            program = shutil.which(name, path=SEARCH_PATH)
            process = subprocess.Popen([program, *arguments], env=env, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)

        def says(*command):
            return subprocess.run(command, env=env, capture_output=True, text=True).stdout

        def stop_jobs():
            says("scancel", "--user", getpass.getuser())
            _wait(home, lambda: not says("squeue", "--noheader"))

        files = ["key-file", "socket", "pid-file", "seed-file"]
        names = ["munge.key", "munge.sock", "munge.pid", "munge.seed"]
        options = [f"--{option}={home / name}" for option, name in zip(files, names, strict=True)]
        start("munged", "--foreground", "--force", *options)
        _wait(home, (home / "munge.sock").exists)
        if accounting:
            database = _new_database(home)
            address = [f"--socket={home}/database.sock", "--bind-address=127.0.0.1"]
            start("mariadbd", *database, *address, f"--port={ports[3]}", f"--init-file={home}/sql")
            _wait(home, (home / "database.sock").exists)
            start("slurmdbd", "-D")
            _wait(home, lambda: "Cluster" in says("sacctmgr", "list", "cluster"))
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait(home, lambda: "idle" in says("sinfo", "--noheader"))
        stack.callback(stop_jobs)
        yield variables


def _free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def _new_database(home):
    """Makes an empty one, and gives the options that name it. The system's own are never read."""
    options = ["--no-defaults", f"--datadir={home}/database", f"--user={getpass.getuser()}"]
    options += ["--skip-name-resolve", "--innodb-log-file-size=8M"]
    subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
    return options


def _configure(home, ports, accounting):
    for name in "state", "spool", "bin":
        (home / name).mkdir()
    (home / "munge.key").write_bytes(os.urandom(128))
    conf = home / "slurm.conf"
    host = socket.gethostname().split(".")[0]
    values = {"host": host, "ports": ports, "user": getpass.getuser(), "home": home, "gpu": GPU}
    values["password"] = os.urandom(16).hex()
    conf.write_text((CONF + ACCOUNTING * accounting).format(**values))
    (home / "gres.conf").write_text(GRES)
    (home / "slurmdbd.conf").write_text(DATABASE_CONF.format(**values))
    (home / "sql").write_text(DATABASE_USER.format(**values))
    for secret in "munge.key", "slurmdbd.conf", "sql":
        (home / secret).chmod(0o600)
    # The executor strips SLURM_CONF before it calls srun.
    srun = home / "bin" / "srun"
    real = shlex.quote(shutil.which("srun", path=SEARCH_PATH))
    srun.write_text(f'#!/bin/sh\nSLURM_CONF={shlex.quote(str(conf))} exec {real} "$@"\n')
    srun.chmod(0o755)
    return {"SLURM_CONF": str(conf), "PATH": f"{srun.parent}{os.pathsep}{os.environ['PATH']}"}


def _wait(home, condition):
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            logs = "\n".join(log.read_text()[-2000:] for log in home.glob("*.log"))
            raise TimeoutError(f"SLURM did not get ready:\n{logs}")
        time.sleep(0.2)


if __name__ == "__main__":
    accounting = sys.argv[1] == "--accounting"
    with cluster(accounting) as variables:
        status = subprocess.run(sys.argv[1 + accounting :], env=os.environ | variables).returncode
    sys.exit(status)
