"""What the prostate recipes share: finding the gland, and its reference tissues."""
