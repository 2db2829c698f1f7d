"""Users' files in, as typed Arrow batches; tables out, as exports."""
