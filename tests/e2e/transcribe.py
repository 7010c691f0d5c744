"""usage: transcribe.py NAME PREFIX COMMAND...

Makes tests/runtimes/transcripts/NAME.gz from a process that runs COMMAND. It sees the installation in PREFIX
as /mnt and tests/workloads as /srv, so that the transcript holds no path of this machine. Takes root.
"""

import gzip
import subprocess
import sys
import time

from harness import BUILD, SOURCE
from recording import WORKLOAD_SOURCES, running

WARM_UP_SECONDS = 5
SAMPLES = "6"

name, prefix, *command = sys.argv[1:]
script = 'mount --bind "$1" /mnt && mount --bind "$2" /srv && shift 2 && cd /srv && exec env -i "$@"'
with running("unshare", "--mount", "sh", "-c", script, "sh", prefix, WORKLOAD_SOURCES, *command) as target:
    time.sleep(WARM_UP_SECONDS)
    transcript = subprocess.check_output([BUILD / "test-bin/transcriber", str(target.pid), SAMPLES])
(SOURCE / f"tests/runtimes/transcripts/{name}.gz").write_bytes(gzip.compress(transcript, mtime=0))
