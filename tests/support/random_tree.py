"""Headers that include each other in three folders, and the random edits that people and tools make to them."""

import mmap
import os
import re
import shutil

NAMES = ["h0.h", "h1.h", "h2.h", "sub/h3.h"]
FOLDERS = [".", "first", "second"]
PLACES = ["a", "a longer name", "deep/er"]
SAVED_AS = {"plain": lambda text: text, "crlf": lambda text: text.replace(b"\n", b"\r\n"),
            "cr": lambda text: text.replace(b"\n", b"\r"), "marked": lambda text: b"\xef\xbb\xbf" + text}


class RandomTree:
    """Every edit is made twice: in `saved` with any line ends and byte-order marks, and in `clean` with none."""

    def __init__(self, base, random):
        self.base = base
        self.random = random
        self.saved = base / PLACES[0]
        self.clean = base / "mirror/clean"
        self.mappings = []
        for root in self.roots():
            for folder in "first/sub", "second/sub", "sub":
                (root / folder).mkdir(parents=True)
            (root / "link").symlink_to("first")
        (base / "shortcut").symlink_to(self.saved)
        for _ in range(8):
            self.write()

    def roots(self):
        return self.saved, self.clean

    def include(self):
        name = self.random.choice([*NAMES, *NAMES, "../h1.h", "first/h0.h", "k.cu"])
        spelled = self.random.choice([f'"{name}"', f"<{name}>"])
        directive = "include_next" if self.random.random() < 0.1 else "include"
        return f"#if __has_{directive}({spelled})\n#{directive} {spelled}\n#endif\n"

    def header_text(self):
        """A term of a sum. There are few values, so that earlier states come back."""
        extra = self.random.choice(["", "", "", "", "#warning seen\n", "+ PLACE\n", "+ PASTED_PLACE\n"])
        return f"#pragma once\n+ {self.random.choice([1, 2, 3])}00\n{extra}{self.include()}"

    def existing(self):
        return sorted(path.relative_to(self.clean) for path in self.clean.rglob("*.h") if path.exists())

    def vacate(self):
        path = os.path.normpath(f"{self.random.choice(FOLDERS)}/{self.random.choice(NAMES)}")
        for root in self.roots():
            (root / path).unlink(missing_ok=True)
        return path

    def save(self, path, text, style):
        (self.saved / path).write_bytes(SAVED_AS[style](text))
        (self.clean / path).write_bytes(text)

    def write(self):
        self.save(self.vacate(), self.header_text().encode(), "plain")

    def save_otherwise(self):
        """The same text with other line ends or a byte-order mark. Most such files are soon mended."""
        for path in self.existing():
            if (self.saved / path).read_bytes() != (self.clean / path).read_bytes() and self.random.random() < 0.7:
                self.save(path, (self.clean / path).read_bytes(), "plain")
        path = self.random.choice(self.existing())
        self.save(path, (self.clean / path).read_bytes(), self.random.choice(list(SAVED_AS)))

    def edit_in_place(self):
        """Keeps the size and the time of modification."""
        path, digit = self.random.choice(self.existing()), self.random.choice([b"1", b"2", b"3"])
        for file in (root / path for root in self.roots()):
            before = file.stat()
            file.write_bytes(re.sub(rb"\d00", digit + b"00", file.read_bytes()))
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def edit_through_mapping(self):
        """The first write to a mapping changes the file's times, and later ones may not."""
        if not self.mappings or self.random.random() < 0.2:
            path = self.random.choice(self.existing())
            files = [open(root / path, "r+b") for root in self.roots()]
            self.mappings = [mmap.mmap(file.fileno(), 0) for file in files]
            for file in files:
                file.close()
        digit = ord(self.random.choice("123"))
        for mapping in self.mappings:
            mapping[re.search(rb"\d00", mapping).start()] = digit

    def remove(self):
        path = self.random.choice(self.existing())
        for root in self.roots():
            (root / path).unlink()

    def link(self):
        target = (self.clean / self.random.choice(self.existing())).resolve().relative_to(self.clean.resolve())
        path, way = self.vacate(), self.random.choice(["symbolic", "hard", "copy"])
        if not (self.clean / target).exists():
            return
        for root in self.roots():
            if way == "symbolic":
                (root / path).symlink_to(os.path.relpath(root / target, (root / path).parent))
            else:
                (os.link if way == "hard" else shutil.copy)(root / target, root / path)

    def point_folder_link(self):
        target = self.random.choice(["first", "second", "second/sub", "nowhere"])
        for root in self.roots():
            (root / "link").unlink()
            (root / "link").symlink_to(target)

    def touch(self):
        os.utime(self.saved / self.random.choice(self.existing()))

    def move(self):
        place = self.base / self.random.choice(PLACES)
        place.parent.mkdir(exist_ok=True)
        self.saved = self.saved.rename(place)
        (self.base / "shortcut").unlink()
        (self.base / "shortcut").symlink_to(place)

    def edit(self):
        """Makes one random edit, and gives its name."""
        edits = [self.write, self.write, self.save_otherwise, self.edit_in_place, self.edit_through_mapping,
                 self.remove, self.link, self.link, self.point_folder_link, self.touch, self.move, self.move]
        edit = self.random.choice(edits if self.existing() else [self.write])
        edit()
        return edit.__name__
