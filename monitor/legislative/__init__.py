"""The screens and endpoints of the legislative records."""
