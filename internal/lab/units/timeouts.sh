#!/bin/sh
# Makes each service's own start, stop and watchdog timeouts ten times as long.
# systemd adds up the terms of a time span, so repeating one multiplies it.
set -eu
setting='^(WatchdogSec|TimeoutSec|TimeoutStartSec|TimeoutStopSec)=([1-9].*)'

cd /sysusr/usr/lib/systemd/system
grep -lsE "$setting" gar*.service containerd.service systemd-*d.service dbus-broker.service | while read -r unit; do
	mkdir -p "/run/systemd/system/$unit.d"
	sed -nE "1i [Service]
s/$setting/\1=\2 \2 \2 \2 \2 \2 \2 \2 \2 \2/p" "$unit" >"/run/systemd/system/$unit.d/gar-lab.conf"
done
