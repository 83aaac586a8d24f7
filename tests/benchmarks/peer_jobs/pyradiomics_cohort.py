import csv
import io
import logging
import time
from pathlib import Path

import SimpleITK as sitk
from radiomics.featureextractor import RadiomicsFeatureExtractor
from timing import serve


def job(files, parameters):
    """A row for each image and mask, or None if it is refused; and the seconds to make a table."""
    logging.disable()
    extractor, rows = RadiomicsFeatureExtractor(parameters), []
    extractor.settings["additionalInfo"] = False
    start = time.process_time()
    writer = csv.writer(io.StringIO())
    for image, mask in files:
        if Path(image).is_dir():
            image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(image))
        try:
            rows.append({name: float(x) for name, x in extractor.execute(image, mask).items()})
            writer.writerow(rows[-1].values())
        except ValueError:
            rows.append(None)
    return rows, time.process_time() - start


serve(job)
