"""The configuration of other monitors: Ro-DOU, urlwatch, webchanges and changedetection.io."""
