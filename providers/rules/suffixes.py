"""What the end of a URL's path says of its content."""

BINARY_SUFFIXES = (
    "pdf doc docx xls xlsx ppt pptx odt ods odp rtf epub png jpg jpeg gif webp avif bmp ico tif tiff svg heic "
    "mp3 wav ogg oga flac m4a aac opus mp4 m4v mov avi mkv webm mpg mpeg "
    "zip gz tgz bz2 xz zst tar 7z rar jar whl iso dmg deb rpm exe"
).split()
