#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Plays any media file through a filter, such as a room correction.
#
#   playbin.sh URI IR
#
# $SINK names another element to play with.

# The line is parsed twice, so a path with spaces needs quotes within quotes.
filter="fftflowconvolve ir=\\\"$2\\\" remove-delay=auto tail=cut"
exec gst-launch-1.0 playbin uri="$1" audio-sink="${SINK:-autoaudiosink}" audio-filter="\"$filter\""
