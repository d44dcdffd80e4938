/** The envelope, the bodies and the ciphers of messages. */
@NullMarked
package dev.converge.message;

import org.jspecify.annotations.NullMarked;
