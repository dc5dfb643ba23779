rfx: 1
pack: release
version: 1.0.0
description: Keep a changelog, and get a project ready for a release
