"""DICOM: what a folder holds, its images as volumes, and its segments as masks.

An image is read in four steps, and only the last one decodes pixels:

1. `headers` and `frames` describe one file, and `index` groups the files into series.
2. `stacks` picks the series that a path names, and sorts its frames into volumes.
3. `lattice` checks that the slices are evenly spaced, and gives their grid.
4. `pixels` decodes each file, and `volumes` rescales the values.

`segments` and `contours` turn a DICOM-SEG or an RTSTRUCT into masks.
"""
