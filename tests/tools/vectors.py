# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the text and the lines back out of an SVG plot, by its own axes."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

SVG = "{http://www.w3.org/2000/svg}"
NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"


class Plot:
    """`lines` are in the order drawn, as rows of (x, y) in the units of their panel's ticks."""

    def __init__(self, source):
        root = ElementTree.fromstring(
            source if isinstance(source, bytes) else Path(source).read_bytes()
        )
        self.elements = list(root.iter(SVG + "text"))
        self.texts = [element.text for element in self.elements]
        self.image_count = len(list(root.iter(SVG + "image")))
        self.paths = [
            np.array(re.findall(NUMBER, path.get("d")), float).reshape(-1, 2)
            for path in root.iter(SVG + "path")
            if "bevel" in str(path.attrib)
        ]

    def ticks(self, anchor):
        """Rows of (x, y, value), of the black numbers that are aligned that way."""
        return np.array(
            [
                [*re.findall(NUMBER, element.get("transform"))[:2], element.text]
                for element in self.elements
                if element.get("text-anchor") == anchor
                and element.get("fill") == "#000000"
                and re.fullmatch(NUMBER, element.text or "")
            ],
            float,
        )

    @property
    def lines(self):
        across, up = self.ticks("middle"), self.ticks("end")
        panels = np.split(up, np.flatnonzero(np.diff(up[:, 1]) > 0) + 1)
        to_x = np.polyfit(across[:, 0] + 0.5, across[:, 2], 1)
        found = []
        for path in self.paths:
            ticks = min(panels, key=lambda each: abs(each[:, 1].mean() - np.median(path[:, 1])))
            to_y = np.polyfit(ticks[:, 1] + 0.5, ticks[:, 2], 1)
            found.append(np.c_[np.polyval(to_x, path[:, 0]), np.polyval(to_y, path[:, 1])])
        return found

    @property
    def peaks(self):
        """Their labels, which have their lines' colours."""
        return [element.text for element in self.elements if element.get("fill") != "#000000"]
