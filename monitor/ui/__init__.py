"""What every page is built on. The pages are in each feature's `admin`."""
