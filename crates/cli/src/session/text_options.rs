//! The options that say how a text file is laid out.

use clap::Args;
use clap::builder::BoolishValueParser;
use formats::ArrayReader;

#[derive(Args, Default)]
#[command(next_help_heading = "Options for text files")]
pub struct TextOptions {
    /// Pass over the first N lines, whatever is in them
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub skip: usize,
    /// Whether a line that starts with # or % is a comment [default: yes, with a note if it could be a row]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub comments: Option<bool>,
    /// Whether a row names the columns [default: detected]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// The character between fields, or tab or space [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    pub delimiter: Option<char>,
    /// The columns to read, by name or from 1; of a graph, SOURCE,TARGET[,WEIGHT] [default: detected]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Vec<String>,
}

impl TextOptions {
    pub fn array_reader(&self) -> ArrayReader {
        ArrayReader::default()
            .skip(self.skip)
            .comments(self.comments)
            .header(self.header)
            .delimiter(self.delimiter)
            .columns(&self.columns)
    }
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        _ => text.parse().map_err(|_| "give one character, or tab or space"),
    }
}
