"""One module for each algorithm. The catalogue lists the `ALGORITHM` of every module here."""
