"""What is kept only so that the runs of earlier releases go on working."""
