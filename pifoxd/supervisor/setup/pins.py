"""The versions that fit together. camofox's own are in `camofox/package-lock.json`."""

NODE = 26  # or later

# The 156 builds dropped properties that the pinned camoufox-js sets.
CAMOUFOX = "152.0.4-beta.30"

# Size and SHA-256 of each archive.
ARCHIVES = {
    "lin.x86_64": (663467670, "5720d45b894ce1770543de024c6f10d514b38be560fa2dc3226b3d8586caf672"),
    "lin.arm64": (653870625, "60447260af8bebdb0ec3f2aa72f687b879e5598367303de2e3fdbc7a5be8c124"),
    "mac.arm64": (312665777, "3b43e766574f286a6a63296cf58b660b7a3120952086c869b4df4c9a71604bc3"),
    "mac.x86_64": (319886717, "f12f90a3650478e670064a2f071c13b998fdd1125f79dc9f6cad5a9b9395b4bc"),
}
