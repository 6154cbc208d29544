// usage: Compile SECONDS FOLDER SOURCE. Runs javac over and over.
import javax.tools.ToolProvider;

public class Compile {
    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        while (System.nanoTime() < end) {
            ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", arguments[1], arguments[2]);
        }
    }
}
