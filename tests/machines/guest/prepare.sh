#!/bin/sh
# Runs in the root before it becomes a disk: add what Raspberry Pi OS has, and start the checks.
set -eu

for group in gpio i2c spi; do groupadd --force --system $group; done
for user in technician stranger; do id $user >/dev/null 2>&1 || useradd --create-home $user; done
echo 'technician ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/technician
echo 'SUBSYSTEM=="i2c-dev", GROUP="i2c", MODE="0660"' >/etc/udev/rules.d/99-com.rules
mkdir -p /boot/firmware
cp /src/tests/machines/guest/config.txt /boot/firmware/

echo unit >/etc/hostname
echo '127.0.0.1 localhost unit' >/etc/hosts
: >/etc/resolv.conf
# Compiling under emulation would take most of the time, so the wheels come ready made.
printf '[install]\nno-index = yes\nfind-links = /srv/wheels\ncompile = no\n' >/etc/pip.conf
sed -i '/^--no-binary/d' /src/deploy/pip-options.txt
python3 -m compileall -q /src/tests/emulators
# This gives the guest one real /dev/i2c-0, to try the unit's device rules on.
echo i2c-stub >/etc/modules-load.d/stub.conf
echo 'options i2c-stub chip_addr=0x48' >/etc/modprobe.d/stub.conf

# systemd hands CHECKS on from the kernel's command line.
cat >/etc/systemd/system/checks.service <<'UNIT'
[Unit]
After=multi-user.target
SuccessAction=reboot
FailureAction=reboot

[Service]
Type=oneshot
PassEnvironment=CHECKS
ExecStart=/src/tests/machines/guest/run.sh
StandardOutput=tty
StandardError=tty
TTYPath=/dev/ttyS1
UNIT
mkdir -p /etc/systemd/system/graphical.target.wants
ln -sf ../checks.service /etc/systemd/system/graphical.target.wants/
