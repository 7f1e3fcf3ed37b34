"""The parts of jobs/reproduce. The claims are in `sections`."""
