"""Tables: delimited text, XLSX, Parquet and ARFF."""
