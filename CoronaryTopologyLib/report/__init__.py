"""What a person reads or opens: sentences, figures, HTML and the files for Slicer."""
