//! A path tracer with a thread for every pixel. The device code is in `src/tracer`.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::{Parser, value_parser};
use hipthreads::prelude::*;
use hipthreads_examples::report::{start_device, with_progress};
use hipthreads_examples::tracer::{Camera, Group, Pixel, scene};
use rayon::prelude::*;

/// Renders spheres of diffuse, metal and glass to a PNG file.
#[derive(Parser)]
struct Options {
    /// The file to write
    #[arg(default_value = "spheres.png")]
    output: PathBuf,
    /// Pixels across
    #[arg(long, default_value_t = 480, value_parser = value_parser!(u32).range(1..=16384))]
    width: u32,
    /// Pixels down
    #[arg(long, default_value_t = 270, value_parser = value_parser!(u32).range(1..=16384))]
    height: u32,
    /// Rays for each pixel
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u32).range(1..))]
    samples: u32,
}

/// How many pixels the host renders again, spread over the picture.
const CHECKED_PIXELS: usize = 2000;

/// Builds the scene on the device's heap, and lends it to a thread for every pixel.
#[device_thread]
fn render(
    camera: Camera,
    picture: SliceMut<Pixel>,
    done: Ref<AtomicUsize>,
) -> hipthreads::Result<()> {
    let scene = Group::new(&mut scene());
    pixel::task(camera, Ref::new(&scene), done).collect_into(picture).run()
}

#[device_thread]
fn pixel(camera: Camera, scene: Ref<Group>, done: Ref<AtomicUsize>) -> Pixel {
    let colour = camera.pixel(&*scene, this_thread::index());
    done.fetch_add(1, Relaxed);
    colour
}

fn main() -> anyhow::Result<()> {
    let Options { output, width, height, samples } = Options::parse();
    start_device()?;
    let camera = Camera::new(width as usize, height as usize, samples);
    let size = width as usize * height as usize;

    let start = Instant::now();
    let mut picture = Buffer::from_fn(size, |_| [0; 3])?;
    with_progress("rendering", size, |done| {
        render::task(camera, picture.slice_mut(), done).run()
    })??;
    let picture = picture.to_vec()?;
    println!("{width}x{height}, {samples} samples: {:.1?}", start.elapsed());

    let scene = Group::new(&mut scene());
    let checked = (0..size).into_par_iter().step_by(size.div_ceil(CHECKED_PIXELS));
    let wrong = checked.find_first(|&index| picture[index] != camera.pixel(&scene, index));
    ensure!(wrong.is_none(), "pixel {} differs from the host's", wrong.unwrap_or_default());
    write_png(&output, width, height, &picture)
        .with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}; a sample of its pixels matches the host", output.display());
    Ok(())
}

fn write_png(path: &Path, width: u32, height: u32, pixels: &[Pixel]) -> anyhow::Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
