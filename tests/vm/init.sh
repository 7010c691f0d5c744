#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process: mounts the host's files, runs /tests among them, and switches off.
/bin/busybox --install -s /bin
while read -r module; do insmod "/$module.ko"; done </modules
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
[ "$(cat /system)" = / ] || mount --bind "/host$(cat /system)/usr" /host/usr
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
# Until a controller is enabled, as systemd would, perf events can't follow a cgroup.
echo +pids >/host/sys/fs/cgroup/cgroup.subtree_control
mount -t devtmpfs devtmpfs /host/dev
mount -t tmpfs -o mode=1777 tmpfs /host/run
if [ "$(cat /system)" != / ]; then
  chroot /host /usr/sbin/ldconfig -X -C /run/ld.so.cache
  mount --bind /host/run/ld.so.cache /host/etc/ld.so.cache
fi
mkdir /host/run/disk
mount -t 9p -o trans=virtio,version=9p2000.L disk /host/run/disk
# The kernel's own default. Debian's is stricter, and has tests of its own.
echo 2 >/host/proc/sys/kernel/perf_event_paranoid
echo "test-vm: Linux $(uname -r)"
env -i PATH=/usr/sbin:/usr/bin TMPDIR=/run HOME=/run LANG=C.UTF-8 /bin/chroot /host /bin/bash -c "$(cat /tests)"
echo "test-vm: exit status $?"
poweroff -f
