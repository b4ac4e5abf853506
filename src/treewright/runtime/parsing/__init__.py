"""Words to tags, trees and graphs."""
