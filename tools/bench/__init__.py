"""`make bench`: whole processes, timed beside the plain way to do the same job."""
