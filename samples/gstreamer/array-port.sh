#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Takes 1,024 channels of S16LE at 10 kHz from a port on this machine, and keeps their spectra.
#
#   array-port.sh tcp|udp PORT OUT.npy
#
# It ends when the sender closes its connection, or at Ctrl-C. $GRAPH names another job, and $SINK
# another element for the rows, which come as they are ready.
#
# TCP loses nothing: a sender that is too quick has to wait. UDP loses what does not fit in the
# socket's buffer, which on Linux is net.core.rmem_default, and bare samples do not show it. The
# stream closes up over a lost packet, so it is that much shorter, and the spectra across the join
# have a step in them. So send whole frames, of 2,048 bytes, in each packet. Otherwise one loss moves
# all later samples to other channels.
case $1 in
tcp) source="tcpserversrc host=127.0.0.1 blocksize=262144" ;;
udp) source="udpsrc address=127.0.0.1 reuse=false mtu=65507" ;;
*)
    echo "usage: $0 tcp|udp PORT OUT.npy" >&2
    exit 2
    ;;
esac
port=$2
if [ -z "$SINK" ]; then
    set -- fftflowsink location="$3"
else
    # shellcheck disable=SC2086 # An element comes with its properties.
    set -- $SINK
fi

# The queue keeps the socket read while the chain starts or works.
# shellcheck disable=SC2086
exec gst-launch-1.0 -e $source port="$port" \
    ! audio/x-raw,format=S16LE,layout=interleaved,channels=1024,channel-mask='(bitmask)0',rate=10000 \
    ! queue max-size-buffers=0 max-size-time=0 max-size-bytes=67108864 \
    ! fftflowchain graph="${GRAPH:-resample down=10 ! psd fft-size=64 average=4}" ! "$@"
