"""Takes docs/console.png: the demo's console in headless Chromium, at the size of a laptop."""

import io
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))


def main():
    from console_kit import browser_page, demo

    with demo(ROOT) as (url, _), browser_page(url) as page:
        for button in ("Disarmed", "storm", "thunder"):
            page.get_by_role("button", name=button).click()
        page.locator(".facet h3", has_text="spiccato").wait_for(timeout=120_000)
        page.mouse.move(0, 0)
        page.wait_for_timeout(1500)
        picture = Image.open(io.BytesIO(page.screenshot()))
    picture.save(ROOT / "docs" / "console.png", optimize=True)


if __name__ == "__main__":
    main()
