"""The advise command and its bundled rules, on stacks whose costs are known."""

import json
import os

import pytest
from harness import SOURCE, flamewright

SAMPLE_RULES = SOURCE / "tests/samples/rules-1.toml"


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path


def advise(weights, *flags):
    """Plain work fills the stacks up to 1,000 samples."""
    weights = {**weights, "main;work": 1000 - sum(weights.values())}
    folded = "".join(f"{stack} {weight}\n" for stack, weight in weights.items())
    return flamewright("advise", *flags, input=folded).stdout


def counts(weights, *flags):
    findings = json.loads(advise(weights, "--json", *flags))["findings"]
    return {finding["rule"]: round(1000 * finding["share"], 6) for finding in findings}


CASES = {
    "only the file layer above a socket": (
        {
            "ksys_write;vfs_write": 20,
            "ksys_write;vfs_write;rw_verify_area;apparmor_file_permission": 5,
            "ksys_write;vfs_write;sock_write_iter": 5,
            "ksys_write;vfs_write;sock_write_iter;tcp_sendmsg": 500,
        },
        {"read-write": 30},
    ),
    "the same in an old kernel": (
        {
            "sys_read;vfs_read;do_sync_read": 10,
            "sys_read;vfs_read;do_sync_read;sock_aio_read;tcp_recvmsg": 90,
        },
        {"read-write": 10},
    ),
    "not the file layer above a file": ({"vfs_write": 100, "vfs_write;ext4_file_write_iter": 300}, {}),
    "a caller that writes to both": (
        {
            "a;vfs_write": 40,
            "a;vfs_write;pipe_write": 300,
            "a;vfs_write;sock_write_iter;tcp_sendmsg": 100,
            "b;vfs_write": 70,
            "b;vfs_write;pipe_write": 100,
        },
        {"read-write": 10},
    ),
    "writev is told from write": (
        {"vfs_writev": 20, "vfs_writev;sock_write_iter;tcp_sendmsg": 200},
        {"vectored-io": 20},
    ),
    "crossings, but not the call itself or a namesake of a stub": (
        {"send": 30, "send;do_syscall_64": 40, "send;do_syscall_64;__sys_sendto": 300, "app;read": 200},
        {"mitigations": 70},
    ),
    "nested frames once": ({"__secure_computing;__seccomp_filter;bpf_prog_1": 6}, {"seccomp": 6}),
    "symbols with suffixes": (
        {
            "__audit_syscall_exit.cold_[k]": 2,
            "audit_filter_syscall.isra.0_[k]": 3,
            "vmlinux`__audit_syscall_entry": 1,
        },
        {"audit": 6},
    ),
    "several subtrees, without an interrupt that landed on one": (
        {
            "ip_rcv;nf_hook_slow;ipt_do_table": 30,
            "ip_output;nf_hook_slow": 20,
            "ip_output;nf_hook_slow;asm_sysvec_apic_timer_interrupt;tick": 50,
        },
        {"netfilter": 50},
    ),
    "deferred frees": ({"net_rx_action;skb_defer_free_flush": 20}, {"locality": 20}),
    "interrupts and merging, but not the packets' own handling": (
        {
            "f;asm_common_interrupt;ena_intr": 10,
            "f;asm_common_interrupt;__do_softirq;net_rx_action;ena_io_poll": 15,
            "f;asm_common_interrupt;__do_softirq;net_rx_action;napi_gro_receive;dev_gro_receive": 8,
            "f;asm_common_interrupt;__do_softirq;net_rx_action;napi_gro_receive;netif_receive_skb": 200,
            "send;do_softirq;net_rx_action": 100,
        },
        {"interrupts": 25, "gro": 8},
    ),
    "a queue and a tap, but not the driver": (
        {
            "sch_direct_xmit;_raw_spin_lock": 12,
            "sch_direct_xmit;dev_hard_start_xmit;ena_start_xmit": 90,
            "sch_direct_xmit;dev_hard_start_xmit;dev_queue_xmit_nit;packet_rcv": 7,
            "qdisc_pkt_len_init": 9,
        },
        {"qdisc": 12, "packet-socket": 7},
    ),
    "CUBIC under both its names, but not Reno or a QUIC library": (
        {"bictcp_acked": 2, "cubictcp_cong_avoid": 3, "tcp_reno_cong_avoid": 9, "quic;bbr_on_ack": 50},
        {"congestion-control": 5},
    ),
    "contended locks, but not free ones or condition variables": (
        {
            "___pthread_mutex_lock;__GI___lll_lock_wait": 20,
            "_raw_spin_lock;native_queued_spin_lock_slowpath": 30,
            "___pthread_mutex_lock": 100,
            "pthread_cond_wait;do_futex": 100,
        },
        {"lock-contention": 50},
    ),
    "costs that overlap": (
        {
            "operator new(unsigned long);malloc;asm_exc_page_fault;handle_mm_fault": 40,
            "cfree@GLIBC_2.2.5": 20,
            "free_list_walk": 99,
        },
        {"allocator": 60, "page-faults": 40},
    ),
    "a runtime's collector and compiler, but not the code that it runs": (
        {
            "runtime.gcBgMarkWorker;runtime.systemstack;runtime.gcDrain;runtime.scanobject": 40,
            "WorkerThread::run;G1EvacuateRegionsBaseTask::work;G1ParScanThreadState::trim_queue": 30,
            "CompileBroker::invoke_compiler_on_method;C2Compiler::compile_method": 150,
            "node::builtins::BuiltinLoader::CompileAndCall;performCompilation": 300,
        },
        {"jit-compilation": 150, "garbage-collection": 70},
    ),
    "a slow clock": (
        {"__vdso_clock_gettime;do_syscall_64;ktime_get_ts64;read_hpet": 30, "__vdso_clock_gettime": 50},
        {"clock-source": 30},
    ),
    "not the clocks of CPU time": (
        {
            "clock_gettime;__x64_sys_clock_gettime": 20,
            "clock_gettime;__x64_sys_clock_gettime;posix_cpu_clock_get": 50,
        },
        {},
    ),
    "throwing": ({"__cxa_throw;_Unwind_RaiseException;uw_frame_state_for": 80}, {"exceptions": 80}),
    "too little to mention": ({"malloc": 10}, {}),
    "idle CPUs are left out of the whole": (
        {"swapper;do_idle;intel_idle": 900, "nf_hook_slow": 10},
        {"netfilter": 100},
    ),
    "waiting is judged apart": (
        {
            "[off-cpu];pthread_mutex_lock;__lll_lock_wait;schedule": 100,
            "[off-cpu];epoll_wait;schedule": 400,
            "malloc": 50,
        },
        {"lock-waiting": 200, "allocator": 100},
    ),
    "folded stacks of time off the CPU": (
        {"__lll_lock_wait;schedule": 300, "handle_mm_fault;schedule": 700},
        {"lock-waiting": 300},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_counts(case):
    weights, expected = CASES[case]
    assert counts(weights) == expected


def test_a_finding_gives_evidence_gain_and_risk():
    weights = {"nf_hook_slow_[k]": 150, "ipt_do_table_[k]": 50}
    (finding,) = json.loads(advise(weights, "--json"))["findings"]
    assert finding["evidence"] == [
        {"name": "nf_hook_slow", "kernel": True, "share": 0.15},
        {"name": "ipt_do_table", "kernel": True, "share": 0.05},
    ]
    assert finding["most_throughput_gain"] == 0.25
    text = advise(weights)
    assert "at most 20.0% less CPU, or 25.0% more throughput" in text and "notrack" in text


@pytest.mark.parametrize(
    "frame", ["do_syscall_64", "__seccomp_filter", "__audit_syscall_exit", "nf_hook_slow"]
)
def test_advice_that_weakens_security_says_so(frame):
    assert "weakens security" in advise({frame: 100})
    assert json.loads(advise({frame: 100}, "--json"))["findings"][0]["weakens_security"]


def test_no_finding_is_said_plainly():
    assert "No known cost was found" in advise({})


def test_users_add_replace_and_disable_rules(config):
    weights = {"log::debug(char const*);format": 30, "log::debug(char const*);write": 10, "malloc": 50}
    assert counts(weights, "--rules", SAMPLE_RULES) == {"debug-logging": 30, "allocator": 50}
    directory = config / "flamewright/rules"
    directory.mkdir(parents=True)
    (directory / "mine.toml").write_text(SAMPLE_RULES.read_text().replace("debug-logging", "allocator"))
    assert counts(weights) == {"allocator": 30}
    (config / "off.toml").write_text('version = 1\n[[rule]]\nname = "allocator"\nenabled = false\n')
    assert counts(weights, "--rules", config / "off.toml") == {}


@pytest.mark.parametrize(
    "old, new, messages",
    [
        ("except =", "exept =", ["mine.toml:13:", "Did you mean 'except'?"]),
        ('["write"]', '"write"', ["mine.toml:13:", "must be a list"]),
        ("= 2", '= "2"', ["mine.toml:9:", "must be a number"]),
        ("= 2", "= 200", ["mine.toml:9:", "from 0 to 100"]),
        ("risk =", "# risk =", ["mine.toml:3:", "needs a 'risk'"]),
        ("frames =", "under =", ["mine.toml:11:", "nothing to count"]),
        ("[[rule.match]]", "[rule.match]", ["mine.toml:11:", "[[rule.match]]"]),
        ("[[rule]]", "[[rule]", ["mine.toml:3:", "is not TOML"]),
        ("version = 1", "version = 2", ["is of version 2"]),
    ],
)
def test_a_wrong_rule_is_explained(tmp_path, old, new, messages):
    (tmp_path / "mine.toml").write_text(SAMPLE_RULES.read_text().replace(old, new))
    errors = flamewright("advise", "--rules", tmp_path / "mine.toml", input="a 1\n", exits=2).stderr
    assert all(message in errors for message in messages), errors


def test_one_sample_is_no_finding_and_small_ones_do_not_lead():
    assert counts({"tcp_ack;cubictcp_acked": 2}) == {}
    assert "Too few samples to judge: congestion-control" in advise({"tcp_ack;cubictcp_acked": 2})
    assert advise({"tcp_ack;cubictcp_acked": 6}).startswith("No known cost reaches 1%")


def test_waits_on_locks_semaphores_and_syncs_lead_a_wall_profile():
    asleep = "db;[off-cpu];main;{};do_syscall_64_[k];{}_[k];schedule_[k]".format
    weights = {
        asleep("LockAcquire;WaitOnLock;ProcSleep;epoll_wait", "ep_poll"): 500,
        asleep("take_connection;__new_sem_wait_slow64", "futex_wait"): 200,
        asleep("commit;fdatasync", "ext4_sync_file"): 100,
        asleep("read_request;epoll_wait", "ep_poll"): 100,
        "db;main;malloc": 50,
    }
    found = counts(weights)
    assert list(found) == ["lock-waiting", "semaphore-waiting", "sync-waiting", "allocator"]
    assert found["lock-waiting"] == pytest.approx(1000 * 500 / 900)
