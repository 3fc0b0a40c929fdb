//! A kuva scene measured in character cells, so that one layout serves a terminal and a file.

use itertools::Itertools;
use kuva::backend::png::PngBackend;
use kuva::backend::svg::SvgBackend;
use kuva::backend::terminal::TerminalBackend;
use kuva::render::color::Color;
use kuva::render::render::{PathData, Primitive, Scene};
use unicode_width::UnicodeWidthChar;

pub use kuva::render::render::TextAnchor as Anchor;

use crate::shell::failure::{Failure, Outcome};
use crate::shell::terminal::{self, Rgb, Screen, printable, shorten};

/// Columns from the left, and rows from the top of the present panel.
pub type Point = (f64, f64);

/// The size of a cell, and of the text in it, in pixels.
const CELL: (f64, f64) = (8.0, 20.0);
const FONT_SIZE: u32 = 13;

/// Text, which on a terminal takes the terminal's own colour.
pub const INK: Rgb = (31, 41, 55);
pub const MUTED: Rgb = (120, 128, 140);
pub const RULE: Rgb = (229, 231, 235);
pub const WHITE: Rgb = (255, 255, 255);

pub struct Canvas {
    scene: Scene,
    /// The width, in columns.
    pub width: f64,
    /// The terminal that this is for, if any.
    pub screen: Option<Screen>,
    /// The rows that earlier panels took.
    top: f64,
}

impl Canvas {
    pub fn for_screen(screen: Screen) -> Self {
        Self::new(screen.width.clamp(40, 100) - 1, Some(screen))
    }

    pub fn for_file(width: usize) -> Self {
        let mut canvas = Self::new(width, None);
        canvas.advance(0.5);
        canvas
    }

    fn new(width: usize, screen: Option<Screen>) -> Self {
        let mut scene = Scene::new(width as f64 * CELL.0, 0.0);
        scene.text_color = Some(colour(INK).to_svg_string());
        scene.font_family = Some("system-ui, 'DejaVu Sans', sans-serif".into());
        Self {
            scene,
            width: width as f64,
            screen,
            top: 0.0,
        }
    }

    /// Ends a panel of this many rows.
    pub fn advance(&mut self, rows: f64) {
        self.top += rows;
    }

    fn pixels(&self, (x, y): Point) -> Point {
        (x * CELL.0, (self.top + y) * CELL.1)
    }

    /// A panel's title, in its first row.
    pub fn title(&mut self, text: &str) {
        let text = shorten(&printable(text), self.width as usize * 9 / 10);
        self.write((1.0, 0.5), &text, Anchor::Start, INK, true);
    }

    pub fn text(&mut self, at: Point, text: &str, anchor: Anchor, ink: Rgb) {
        self.write(at, text, anchor, ink, false);
    }

    fn write(&mut self, at: Point, text: &str, anchor: Anchor, ink: Rgb, bold: bool) {
        let mut content = String::new();
        for c in printable(text).chars() {
            match c {
                // kuva would read `$10 to $20` as mathematics.
                '$' => content += "\\$",
                // It gives each character one cell of a terminal, where a wide one needs two.
                _ if self.screen.is_some() && c.width() == Some(2) => {
                    content.extend([c, '\u{200b}'])
                }
                _ => content.push(c),
            }
        }
        let (x, middle) = self.pixels(at);
        self.scene.add(Primitive::Text {
            x,
            y: middle + 0.36 * f64::from(FONT_SIZE),
            content,
            size: FONT_SIZE + u32::from(bold),
            anchor,
            rotate: None,
            bold,
            color: Some(colour(ink)),
        });
    }

    /// A thin straight line, level or upright.
    pub fn rule(&mut self, from: Point, to: Point, ink: Rgb) {
        let ((x1, y1), (x2, y2)) = (self.pixels(from), self.pixels(to));
        self.scene.add(Primitive::Line {
            x1,
            y1,
            x2,
            y2,
            stroke: colour(ink),
            stroke_width: 1.0,
            stroke_dasharray: None,
        });
    }

    /// A line through `points`, less those too near the one before to be seen.
    pub fn curve(&mut self, points: &[Point], ink: Rgb, thickness: f64, is_dashed: bool) {
        let is_near = |a: &Point, b: &Point| (a.0 - b.0).hypot(a.1 - b.1) < 0.4;
        let pixels = points.iter().map(|point| self.pixels(*point));
        let path = pixels
            .dedup_by(is_near)
            .map(|(x, y)| format!("{x:.1} {y:.1}"));
        self.scene.add(Primitive::Path(Box::new(PathData {
            d: format!("M{}", path.format("L")),
            fill: None,
            stroke: colour(ink),
            stroke_width: thickness,
            opacity: None,
            stroke_dasharray: is_dashed.then(|| "5 4".into()),
        })));
    }

    pub fn dot(&mut self, at: Point, ink: Rgb) {
        let (cx, cy) = self.pixels(at);
        self.scene.add(Primitive::Circle {
            cx,
            cy,
            r: if self.screen.is_some() { 6.0 } else { 3.5 },
            fill: colour(ink),
            fill_opacity: None,
            stroke: None,
            stroke_width: None,
        });
    }

    pub fn block(&mut self, corner: Point, opposite: Point, fill: Rgb) {
        let (a, b) = (self.pixels(corner), self.pixels(opposite));
        self.scene.add(Primitive::Rect {
            x: a.0.min(b.0),
            y: a.1.min(b.1),
            width: (a.0 - b.0).abs(),
            height: (a.1 - b.1).abs(),
            fill: colour(fill),
            stroke: None,
            stroke_width: None,
            opacity: None,
        });
    }

    pub fn finish(mut self) -> Picture {
        self.scene.height = self.top.ceil() * CELL.1;
        Picture(self.scene)
    }
}

fn colour((red, green, blue): Rgb) -> Color {
    Color::Rgb(red, green, blue)
}

/// The colour of the `index`th line. They repeat after [`COLOURS`].
pub fn series(index: usize) -> Rgb {
    // Okabe and Ito's, which colour-blind readers tell apart, with their yellow and black replaced.
    const PALETTE: [Rgb; COLOURS] = [
        (0, 114, 178),
        (213, 94, 0),
        (0, 158, 115),
        (204, 121, 167),
        (230, 159, 0),
        (86, 180, 233),
        (117, 80, 190),
        (140, 140, 40),
        (150, 90, 70),
        (110, 110, 110),
    ];
    PALETTE[index % COLOURS]
}

pub const COLOURS: usize = 10;

/// A finished drawing.
pub struct Picture(Scene);

impl Picture {
    pub fn svg(&self) -> String {
        let Scene { width, height, .. } = self.0;
        // The box lets a page scale the picture.
        let opening = format!(r#"<svg role="img" viewBox="0 0 {width} {height}" "#);
        SvgBackend::default()
            .render_scene(&self.0)
            .replacen("<svg ", &opening, 1)
    }

    pub fn png(&self) -> Outcome<Vec<u8>> {
        let png = PngBackend::new().with_scale(2.0).render_scene(&self.0);
        png.map_err(Failure::Failed)
    }

    pub(super) fn into_text(self, screen: Screen) -> String {
        let (columns, rows) = (self.0.width / CELL.0, self.0.height / CELL.1);
        let drawn = TerminalBackend::new(columns as usize, rows as usize).render_scene(&self.0);
        // kuva writes 24-bit colours, which not every terminal has, and ignores `NO_COLOR`.
        let mut pieces = drawn.split("\x1b[");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (code, piece) in pieces.filter_map(|piece| piece.split_once('m')) {
            let channels = code.split(';').skip(2).filter_map(|it| it.parse().ok());
            match channels.collect_tuple() {
                Some(ink) if screen.colour && ink != INK => text += &terminal::tint(ink, piece),
                _ => text += piece,
            }
        }
        let lines = text.trim_end().lines();
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }
}
