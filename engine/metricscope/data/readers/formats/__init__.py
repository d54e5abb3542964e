"""From the bytes of a file to cells, arrays or pictures, one format a file."""
