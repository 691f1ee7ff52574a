from . import files, files_on_disk

wanted = files()
for path in files_on_disk() - wanted.keys():
    path.unlink()
for path, text in wanted.items():
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
