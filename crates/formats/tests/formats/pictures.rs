use formats::Picture;
use png::{BitDepth, ColorType};
use testkit::assert_fails;

/// A picture of one row and two pixels.
fn png(colour: ColorType, depth: BitDepth, palette: &[u8], data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if !palette.is_empty() {
        encoder.set_palette(palette);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

#[test]
fn every_colour_type_and_depth_reads_and_writes_back() {
    use BitDepth::{Eight, Four, One, Sixteen};
    use ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    let (grey, colour) =
        (vec![vec![0.2, 1.0]], vec![vec![0.2, 1.0], vec![0.0, 1.0], vec![1.0, 0.4]]);
    for (file, planes) in [
        (png(Grayscale, One, &[], &[0b0100_0000]), &vec![vec![0.0, 1.0]]),
        (png(Grayscale, Four, &[], &[0x3F]), &grey),
        (png(Grayscale, Eight, &[], &[51, 255]), &grey),
        (png(Grayscale, Sixteen, &[], &[0, 1, 255, 255]), &vec![vec![1.0 / 65535.0, 1.0]]),
        (png(GrayscaleAlpha, Eight, &[], &[51, 0, 255, 9]), &grey),
        (png(Indexed, One, &[255, 255, 255, 51, 51, 51], &[0b1000_0000]), &grey),
        (png(Indexed, Eight, &[51, 0, 255, 255, 255, 102], &[0, 1]), &colour),
        (png(Rgb, Eight, &[], &[51, 0, 255, 255, 255, 102]), &colour),
        (png(Rgba, Eight, &[], &[51, 0, 255, 7, 255, 255, 102, 255]), &colour),
    ] {
        let picture = Picture::read(&file[..]).unwrap();
        assert_eq!((picture.rows(), picture.columns(), picture.planes()), (1, 2, &planes[..]));
        let mut written = Vec::new();
        picture.with_planes(planes.clone()).unwrap().write_png(&mut written).unwrap();
        assert_eq!(Picture::read(&written[..]).unwrap(), picture, "depth and alpha are kept");
    }
}

#[test]
fn faults_name_their_cause() {
    let file = png(ColorType::Grayscale, BitDepth::Eight, &[], &[1, 2]);
    (8..file.len()).for_each(|len| assert_fails(Picture::read(&file[..len]), "cut short"));
    let mut flipped = file.clone();
    flipped[43] ^= 1;
    assert_fails(Picture::read(&flipped[..]), "damaged");
    assert_fails(Picture::read(&b"1,2"[..]), "not a PNG");

    for (len, message) in [(4, "inside a colour"), (767, "inside a colour"), (771, "damaged")] {
        let file = png(ColorType::Indexed, BitDepth::Eight, &vec![9; len], &[0, 0]);
        assert_fails(Picture::read(&file[..]), message);
    }

    let mut boastful = Vec::new();
    drop(png::Encoder::new(&mut boastful, 50_000, 40_000).write_header());
    assert_fails(Picture::read(&boastful[..]), "cannot hold a 40000×50000 picture");

    assert_fails(Picture::new(0, 1, vec![vec![]]), "cannot be 0×1");
    assert_fails(Picture::new(1, 1, vec![vec![0.0]; 2]), "1 or 3 planes");
    assert_fails(Picture::new(1, 2, vec![vec![0.0]]), "does not make a 1×2 picture");
    assert_fails(Picture::new(1, 1, vec![vec![f64::NAN]]), "NaN");
}
