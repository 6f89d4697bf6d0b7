#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Plays a file on headphones as if from two loudspeakers. IR has four channels: left speaker to
# left ear, left to right, right to left, right to right.
#
#   headphones.sh FILE IR
#
# $SINK names another element to play with.
# shellcheck disable=SC2086 # An element comes with its properties.
exec gst-launch-1.0 fftflowsrc location="$1" ! audioconvert ! audio/x-raw,channels=2 \
    ! fftflowconvolve ir="$2" normalize=energy gain=-6 \
    ! audioconvert ! audioresample ! ${SINK:-autoaudiosink}
