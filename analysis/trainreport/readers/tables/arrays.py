"""NumPy's .npz as a table, with a column for each array. Nothing is unpickled."""

import math
import zipfile
import zlib
from typing import IO

import numpy as np
from numpy.lib import format as npy

from trainreport import limits
from trainreport.discovery.files import File
from trainreport.parsing.table import Column, Table
from trainreport.readers.documents import Unreadable, too_large


def read_arrays(file: File) -> Table:
    """An array with several values in a row, such as the episodes of one evaluation, gives their mean."""
    columns = {}
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_DOCUMENT_BYTES:
                raise too_large()
            for member in archive.infolist():
                with archive.open(member) as packed:
                    array = _array(packed, member.file_size)
                if array.ndim and array.size:
                    means = array.reshape(len(array), -1).mean(axis=1, dtype=np.float64)
                    columns[member.filename.removesuffix(".npy")] = Column(np.arange(len(means)), means)
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise Unreadable(f"not a sound .npz file ({error})") from None
    return Table(max((len(column.rows) for column in columns.values()), default=0), columns)


def _array(stream: IO[bytes], size: int) -> np.ndarray:
    """The header is checked first, since NumPy would set aside whatever memory it asks for."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.kind not in "biuf":
        raise Unreadable("it holds pickled objects or text, which are not loaded")
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError("an array is cut short")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
