//! The ways in which a request arrives: CGI, FastCGI, HTTP and the command line.
