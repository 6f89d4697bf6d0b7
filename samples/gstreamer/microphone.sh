#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Puts a microphone in a room, live. Wear headphones.
#
#   microphone.sh IR
#
# $SOURCE and $SINK name other elements to record and play with.
# shellcheck disable=SC2086 # An element comes with its properties.
exec gst-launch-1.0 ${SOURCE:-autoaudiosrc} ! audioconvert ! audio/x-raw,format=F32LE,channels=1 \
    ! fftflowconvolve ir="$1" normalize=energy mix=0.3 \
    ! audioconvert ! ${SINK:-autoaudiosink}
