"""The screens of curators. Importing this package registers them."""
