#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Plays any media file through a filter, such as a room correction.
#
#   playbin.sh URI IR
#
# $SINK names another element to play with.
exec gst-launch-1.0 playbin uri="$1" audio-sink="${SINK:-autoaudiosink}" \
    audio-filter="fftflowconvolve ir=$2 remove-delay=auto tail=cut low-latency=true"
