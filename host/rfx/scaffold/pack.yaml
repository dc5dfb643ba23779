rfx: 1
pack: __NAME__
version: 0.1.0
description: Find the notes that people leave in source files
