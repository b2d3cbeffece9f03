#!/bin/sh
# One boot's checks. They run in order, each on the machine that the last one left.
cd /src/tests/machines/guest
if ! PYTHONPATH=/srv/pytest:/src:. python3 -B -m pytest -xvs --color=no --tb=short --no-header \
    --noconftest -c /dev/null --rootdir . -p no:cacheprovider "$CHECKS.py"; then
    journalctl --boot --unit enose --lines 80 --no-pager
    exit 1
fi
echo "$CHECKS: passed"

if [ "$CHECKS" = service ]; then
    # With someone logged in, polkit is asked the stricter of its two questions.
    systemd-run --quiet --uid stranger --property PAMName=login sleep 600
    python3 -B -c 'from machine import *; wait_for(logged_in); command(do="power_off")'
    sleep 120
fi
