"""Shell sessions, patches, images and a desktop. Nothing here is imported until a person lists it in `toolkit`."""
